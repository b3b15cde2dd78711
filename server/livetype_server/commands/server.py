"""`livetype server`: prepare the process, then speak LSP on its standard streams."""

from __future__ import annotations

import gc
import logging
import os
import sys
from typing import NoReturn

from livetype_server.lsp.deferred_types import import_lsprotocol

# A busy analysis thread otherwise keeps the I/O thread from seeing the next key for 5 ms.
_SWITCH_SECONDS = 0.0005


def run() -> NoReturn:
    gc.disable()  # Importing makes no garbage, only work for the collector.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # The protocol gets descriptors of its own, so that no stray `print` or child process can disturb it.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")

    import_lsprotocol()
    from livetype_server.lsp.server import serve

    status = serve(source, sink)
    # A thread is still blocked reading, and tearing down the caches object by object takes seconds.
    os._exit(status)
