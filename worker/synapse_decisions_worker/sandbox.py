"""Giving up sockets, file writes and most reads, where the Linux kernel allows it.

Landlock binds only the calling thread and those that it starts later, so `confine` must run before
any library starts a thread. Landlock leaves UDP open, so seccomp refuses sockets of every kind.
"""

import ctypes
import errno
import os
import site
import stat
import struct
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
_WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE, _IOCTL_DEV = 1 << 1, 1 << 2, 1 << 3, 1 << 14, 1 << 15
_FILE_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # How many there are; 16 from ABI 5.
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38

# The audit architecture, socket(2), then what else would get round the rules: truncate, ptrace,
# process_vm_readv, process_vm_writev, execve, execveat and io_uring_setup.
_SYSCALLS = {
    "x86_64": (0xC000003E, 41, (76, 101, 310, 311, 59, 322, 425)),
    "aarch64": (0xC00000B7, 198, (45, 117, 270, 271, 221, 281, 425)),
}
_SYSTEM_READS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *(
        "/proc/cpuinfo",
        "/proc/meminfo",
        "/proc/self",
        "/sys/devices/system",
        "/sys/fs/cgroup",
        "/dev/urandom",
    ),
)
_CUDA_READS = ("/proc/driver/nvidia", "/proc/devices", "/proc/modules", "/proc/sys", "/sys", "/usr/local")

_libc = ctypes.CDLL(None, use_errno=True)


def confine(reads: Iterable[str], *, cuda: bool) -> None:
    """Restrict this process for good. What the kernel lacks is passed over; `attempts` shows what holds."""
    if sys.platform == "linux" and _libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0:
        devices = ["/dev/null", *(map(str, Path("/dev").glob("nvidia*")) if cuda else ())]
        devices += ["/proc/self/task"] * cuda  # The driver names its threads there, and stops if it cannot.
        _restrict_files([*reads, *_runtime_paths(), *(_CUDA_READS if cuda else ())], devices)
        _restrict_syscalls(allow_unix_sockets=cuda)  # The CUDA driver opens one as it starts.


def _runtime_paths() -> Iterator[str]:
    # Not sys.path: an editable install puts a whole checkout there.
    yield from _SYSTEM_READS
    yield from site.getsitepackages()
    yield from (sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", f"{sys.prefix}/lib")


def _restrict_files(reads: Iterable[str], devices: Iterable[str]) -> None:
    abi = _libc.syscall(_CREATE_RULESET, None, 0, 1)
    if abi < 1:
        return
    handled = (1 << _FILE_RIGHTS_BY_ABI.get(abi, 16)) - 1
    tcp, signals_and_abstract_sockets = 3 * (abi >= 4), 3 * (abi >= 6)
    attributes = struct.pack("QQQ", handled, tcp, signals_and_abstract_sockets)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, attributes, len(attributes), 0))
    for paths, rights in ((reads, _READ_FILE), (devices, _READ_FILE | _WRITE_FILE | _TRUNCATE | _IOCTL_DEV)):
        for path in filter(os.path.exists, paths):
            descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
            listing = _READ_DIR if stat.S_ISDIR(os.fstat(descriptor).st_mode) else 0
            rule = struct.pack("=Qi", (rights | listing) & handled, descriptor)
            _checked(_libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
            if not path.startswith(("/proc", "/sys")):  # Such a rule lapses once the kernel drops its inode.
                os.close(descriptor)
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _restrict_syscalls(*, allow_unix_sockets: bool) -> None:
    if (machine := os.uname().machine) not in _SYSCALLS:
        return
    architecture, socket, others = _SYSCALLS[machine]
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    allow, refuse = (give, 0, 0, 0x7FFF0000), (give, 0, 0, 0x00050000 | errno.EPERM)
    program = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), refuse]
    program += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), refuse]  # The x32 numbers.
    for number in others:
        program += [(if_equal, 0, 1, number), refuse]
    program += [(if_equal, 1, 0, socket), allow]
    if allow_unix_sockets:
        program += [(load, 0, 0, 16), (if_equal, 0, 1, 1), allow]
    program.append(refuse)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    _libc.prctl(_PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "Landlock is present but refused a rule")
    return result


def attempts(outside: Path) -> dict[str, bool]:
    """Try each thing that should be refused, given a file that the host can read and write."""
    import socket

    trials: dict[str, Callable[[], AbstractContextManager[object]]] = {
        "tcp_sockets": lambda: socket.socket(type=socket.SOCK_STREAM),
        "udp_sockets": lambda: socket.socket(type=socket.SOCK_DGRAM),
        "file_writes": lambda: outside.open("ab"),
        "outside_reads": lambda: outside.open("rb"),
    }
    refused = {}
    for name, trial in trials.items():
        try:
            with trial():
                refused[name] = False
        except PermissionError:
            refused[name] = True
    return refused
