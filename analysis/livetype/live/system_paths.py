"""The parts of the system that a worker may read. No user keeps data or secrets in these.

Many libraries see that such a file exists and then read it unguarded. One that is left out fails the import.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

_LIBRARIES = (
    *("/lib", "/lib32", "/lib64", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/share"),
    *("/usr/local/lib", "/usr/local/lib64", "/usr/local/share", "/usr/local/cuda", "/opt/rocm", "/opt/intel"),
    *(
        "/nix/store",
        "/gnu/store",
        "/home/linuxbrew/.linuxbrew/Cellar",
        "/usr/local/Cellar",
        "/System/Library",
    ),
    *(
        "/opt/homebrew/Cellar",
        "/opt/homebrew/lib",
        "/opt/homebrew/share",
        "/opt/local/lib",
        "/opt/local/share",
    ),
    *("/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d"),
)
_FONTS = ("/Library/Fonts", "/opt/X11/share/fonts", "/var/cache/fontconfig")
_MACHINE = (
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/version", "/proc/sys/vm"),
    *("/proc/cgroups", "/proc/filesystems", "/proc/sys/crypto", "/proc/sys/kernel/osrelease"),
    *("/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm", "/dev/urandom", "/dev/random", "/dev/zero"),
    *("/etc/sysconfig/clock", "/var/db/timezone"),
)
# The system, Homebrew and MacPorts each have such a folder.
_SETTINGS_FOLDERS = (
    *("/etc", "/usr/local/etc", "/opt/homebrew/etc", "/home/linuxbrew/.linuxbrew/etc", "/opt/local/etc"),
)
_SETTINGS = (
    *("localtime", "timezone", "zoneinfo", "fonts", "magic", "terminfo", "inputrc"),
    *("os-release", "lsb-release", "debian_version", "redhat-release", "system-release", "alpine-release"),
    *("passwd", "group", "nsswitch.conf", "protocols", "services"),
    # Public certificates. The folders above these hold private keys too.
    *("ssl/certs", "ssl/cert.pem", "ssl/ca-bundle.pem", "ssl/openssl.cnf", "crypto-policies"),
    *("pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf", "pki/ca-trust/extracted"),
    *("ca-certificates/extracted", "ca-certificates/cert.pem", "openssl@3/cert.pem", "openssl@3/openssl.cnf"),
)


def system_paths() -> list[str]:
    """Those that this machine has."""
    import mimetypes

    if sys.platform == "win32":
        known = [str(windows_folder())]
    else:
        settings = (f"{folder}/{name}" for folder in _SETTINGS_FOLDERS for name in _SETTINGS)
        known = [*_LIBRARIES, *_FONTS, *_MACHINE, *settings]
    return [str(path) for path in (*known, *mimetypes.knownfiles) if os.path.exists(path)]


def windows_folder() -> Path:
    return Path(os.environ.get("SYSTEMROOT", "C:/Windows"))
