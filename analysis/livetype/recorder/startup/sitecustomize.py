"""Start the recorder in each Python that finds this folder on PYTHONPATH, then step out of its way.

Any Python may run this file, however old, and it must never fail or print.
"""

import atexit
import os
import sys

# The program may import livetype itself, so the recorder is loaded under another name.
PACKAGE = "_livetype_recording"
HERE = os.path.dirname(os.path.abspath(__file__))


def _record():
    # type: () -> None
    loaded = set(sys.modules)
    package = sys.modules[PACKAGE] = type(sys)(PACKAGE)
    package.__path__ = [os.path.dirname(os.path.dirname(HERE))]
    hooks = __import__(PACKAGE + ".recorder.hooks", fromlist=["start"])
    # Or else each of the collections that end a process would search all of the recorder's syntax trees.
    atexit.register(hooks.start(os.environ["LIVETYPE_RECORDING"]))
    # The program's folder joins the path later. A `token.py` of its own must still be the one that it gets.
    folder = os.path.dirname(os.path.realpath(sys.argv[0]))
    for name in set(sys.modules) - loaded:
        own = os.path.join(folder, name.partition(".")[0])
        if os.path.exists(own + ".py") or os.path.exists(os.path.join(own, "__init__.py")):
            del sys.modules[name]


def _start():
    # type: () -> None
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The one that this file hides.
    except ImportError as error:
        if __name__ not in str(error):
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        if sys.version_info >= (3, 9) and PACKAGE not in sys.modules:
            try:
                _record()
            except Exception:
                sys.modules.pop(PACKAGE, None)


_start()
