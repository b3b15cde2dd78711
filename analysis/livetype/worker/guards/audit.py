"""The audit hook: Python code may not connect, start a program, or touch files that are not ours.

Refusals are `PermissionError`, which libraries already expect from an optional probe. Compiled
code raises no audit events; that is left to the kernel.
"""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, NoReturn
from urllib.parse import unquote

from livetype.worker.guards.paths import AllowedPaths

Check = Callable[..., None]

_PROGRAMS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"),
    *("os.startfile", "os.killpg", "pty.spawn", "webbrowser.open", "_winapi.CreateProcess"),
    "_winapi.TerminateProcess",
)
_NETWORK = (
    *("socket.sendto", "socket.sendmsg", "socket.sethostname"),
    *("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"),
    "syslog.syslog",
)
# A link would let a path in our folder stand for a file outside it.
_CHANGES = (
    *("os.link", "os.symlink", "_winapi.CreateJunction", "_winapi.CreateFile"),
    *("winreg.CreateKey", "winreg.DeleteKey", "winreg.DeleteValue", "winreg.SetValue", "winreg.SaveKey"),
)
# Events that change the file in their first argument, and which argument is its `dir_fd`.
_WRITES = {
    "os.remove": 1,
    "os.rmdir": 1,
    "os.mkdir": 2,
    "os.chmod": 2,
    "os.chown": 3,
    "os.utime": 3,
    "os.truncate": None,
    "os.chflags": None,
    "os.setxattr": None,
    "os.removexattr": None,
}
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_MACOS_PATH_BYTES = 1024


def install(checks: Mapping[str, Check]) -> None:
    """One hook serves every guard, because it runs for events as common as `id()`."""
    find = dict(checks).get

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        check = find(event)
        if check is not None:
            check(*arguments)

    sys.addaudithook(hook)


def _refuse(action: str, path: str | None = None) -> NoReturn:
    raise PermissionError(errno.EACCES, f"livetype does not let a library {action}", path)


def _refusal(action: str) -> Check:
    return lambda *_: _refuse(action)


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":  # Its /dev/fd holds no links.
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(_MACOS_PATH_BYTES)).rstrip(b"\0"))
    return os.path.realpath(f"/dev/fd/{descriptor}")


def _only_for_socket_pair(*_: object) -> None:
    """Windows makes a pair by connecting to itself on loopback. Each asyncio loop needs one."""
    pair = getattr(sys.modules.get("socket"), "socketpair", None)
    if sys._getframe(2).f_code is not getattr(pair, "__code__", None):  # The hook's caller.
        _refuse("use the network")


class _Files:
    def __init__(self, readable: AllowedPaths, writable: AllowedPaths) -> None:
        self._readable, self._writable = readable, writable

    def read(self, path: Any) -> None:
        if not isinstance(path, int):  # A descriptor was checked when it was opened.
            name = os.fsdecode("." if path is None else path)
            if name not in self._readable:
                _refuse("read this", name)

    def write(self, path: Any, folder: int | None = None) -> None:
        if isinstance(path, int) and sys.platform == "win32":
            return  # There a descriptor changes nothing unless it was opened to write, which was checked.
        name = _path_of(path) if isinstance(path, int) else os.fsdecode(path)
        if folder is not None and folder >= 0:
            name = os.path.join(_path_of(folder), name)
        if name not in self._writable:
            _refuse("change this", name)

    def open(self, path: Any, _mode: object, flags: int) -> None:
        if flags & _WRITE_FLAGS and not isinstance(path, int):
            self.write(path)
        else:
            self.read(path)

    def rename(self, source: Any, target: Any, source_folder: int, target_folder: int) -> None:
        self.write(source, source_folder)
        self.write(target, target_folder)

    def connect_database(self, database: Any) -> None:
        name = os.fsdecode(database)
        self.write(unquote(name[len("file:") :].partition("?")[0]) if name.startswith("file:") else name)

    def writer(self, folder_at: int | None) -> Check:
        return lambda *given: self.write(given[0], None if folder_at is None else given[folder_at])


def _signal_only_self(process: int, _signal: int) -> None:
    if process != os.getpid():
        _refuse("signal another process")


def checks(readable: AllowedPaths, writable: AllowedPaths) -> dict[str, Check]:
    """The check for each audit event."""
    files = _Files(readable, writable)
    return {
        **dict.fromkeys(_PROGRAMS, _refusal("start or stop a program")),
        **dict.fromkeys(_NETWORK, _refusal("use the network")),
        **dict.fromkeys(_CHANGES, _refusal("change the system")),
        **{event: files.writer(folder_at) for event, folder_at in _WRITES.items()},
        "socket.bind": _only_for_socket_pair,
        "socket.connect": _only_for_socket_pair,
        "open": files.open,
        "os.listdir": files.read,
        "os.scandir": files.read,
        "os.rename": files.rename,
        "os.kill": _signal_only_self,
        "sqlite3.connect": files.connect_database,
    }


def close_unaudited_routes() -> None:
    """These raise no audit event. `multiprocessing` starts its children through the first."""
    if sys.platform != "win32":
        import _posixsubprocess

        for module, name in ((_posixsubprocess, "fork_exec"), (os, "mkfifo"), (os, "mknod")):
            setattr(module, name, _refusal("start a program or make a special file"))
