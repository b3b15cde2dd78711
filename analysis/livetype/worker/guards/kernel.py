"""Limits that Linux enforces, on compiled code too. Apply them before any thread starts."""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import struct
import sys

from livetype.worker.guards.paths import AllowedPaths

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH = 1, 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 16, 32, 128, 256, 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_WRITE = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
# How many file rights each version of Landlock knows. Later versions know at least the last.
_FILE_RIGHT_COUNTS = (13, 14, 15, 15, 16)
TRUNCATE_VERSION = 3
_TCP_VERSION, _TCP_BIND_AND_CONNECT = 4, 3
_SCOPE_VERSION, _SOCKETS_AND_SIGNALS = 6, 3

_SET_PARENT_DEATH_SIGNAL, _SET_SECCOMP, _SET_NO_NEW_PRIVILEGES, _FILTER_MODE = 1, 22, 38, 2
# For each machine: its audit architecture, and the numbers of `socket` and `socketpair`.
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
_X32_BIT = 0x40000000  # Such calls have x86-64's architecture, but other numbers.
# Set in SOCK_DGRAM and SOCK_RAW. Unlike a stream's, either end of such a pair can send to any named socket.
_DATAGRAM_BIT = 2
_NUMBER, _ARCHITECTURE, _SECOND_ARGUMENT = 0, 4, 24  # Offsets in `seccomp_data`.
_IO_URING_SETUP = 425  # A ring can open sockets without the system call.
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000


def _call(function: str, *arguments: int | bytes) -> int:
    values = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result = int(getattr(ctypes.CDLL(None, use_errno=True), function)(*values))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def die_with_parent() -> None:
    """Covers a worker stuck in compiled code, which cannot notice that its pipe has closed."""
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


def restrict_files(readable: AllowedPaths, writable: AllowedPaths) -> int:
    """Apply Landlock, and return its version. Raises OSError where the kernel lacks it."""
    version = _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)
    handled = (1 << _FILE_RIGHT_COUNTS[min(version, len(_FILE_RIGHT_COUNTS)) - 1]) - 1
    rules = struct.pack(
        "QQQ",
        handled,
        _TCP_BIND_AND_CONNECT if version >= _TCP_VERSION else 0,
        _SOCKETS_AND_SIGNALS if version >= _SCOPE_VERSION else 0,
    )
    ruleset = _call("syscall", _CREATE_RULESET, rules, len(rules), 0)
    try:
        for places, rights in ((readable, _READ), (writable, _WRITE)):
            for path, is_whole in places.trees():
                _allow(ruleset, path, handled & (rights if is_whole else _READ_DIR))
        _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)
    return version


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:  # The list covers many systems; this one lacks the path.
        return
    try:
        rights = rights if os.path.isdir(path) else rights & _ON_FILES
        if rights:
            _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)


def forbid_sockets() -> None:
    """Apply a seccomp filter, as Landlock leaves UDP and named Unix sockets open. Raises OSError."""
    machine = os.uname().machine
    if machine not in _SOCKET_CALLS or sys.maxsize < 2**32:
        raise OSError(errno.ENOSYS, f"No socket filter for {machine}")
    architecture, socket_call, pair_call = _SOCKET_CALLS[machine]
    steps = [  # Operation, steps skipped if true, steps skipped if false, operand.
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_JUMP_IF_EQUAL, 0, 8, architecture),
        (_LOAD, 0, 0, _NUMBER),
        (_JUMP_IF_SET, 6, 0, _X32_BIT),
        (_JUMP_IF_EQUAL, 5, 0, socket_call),
        (_JUMP_IF_EQUAL, 4, 0, _IO_URING_SETUP),
        (_JUMP_IF_EQUAL, 0, 2, pair_call),
        (_LOAD, 0, 0, _SECOND_ARGUMENT),
        (_JUMP_IF_SET, 1, 0, _DATAGRAM_BIT),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _FAIL_WITH | errno.EACCES),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("prctl", _SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
