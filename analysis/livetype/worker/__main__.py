"""The worker's entry point, run by path as `python -S -s -B __main__.py`. Its settings come first on stdin.

livetype is not installed for this interpreter, and its other layers need a newer one, so an empty
package stands in for `livetype`.
"""

import sys


def _boot() -> None:
    del sys.path[0]  # This folder would shadow the standard library.
    import json
    import os
    import types

    package = sys.modules["livetype"] = types.ModuleType("livetype")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]
    settings = json.loads(sys.stdin.buffer.readline())
    sys.argv[:] = [""]
    if settings["venv"]:  # This is its base interpreter. `sysconfig` reads these as it is imported.
        sys.prefix = sys.exec_prefix = settings["venv"][1]

    from livetype.worker import bytecode

    if settings["bytecode"]:
        bytecode.keep_in(settings["bytecode"], settings["listed_packages"].values())

    import livetype.algebra  # noqa: F401  # Once the guards are up, the folder above it cannot be listed.
    from livetype.worker.loop import serve

    serve(settings)


if __name__ == "__main__":
    _boot()
