"""Start the server or command that the extension carries. Run with `-I -S`, to see no other package."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).with_name("bundled")))

from livetype_server.cli import main

sys.exit(main(sys.argv[1:] or ["server"]))
