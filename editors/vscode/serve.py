"""Start the server that the extension carries. Run with `-I -S`, so that it sees no other package."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).with_name("bundled")))

from livetype_server.cli import main

sys.exit(main(["server"]))
