"""A command may make no user namespace, in which it would reach far more of the kernel.

Bubblewrap forbids that by writing to /proc/sys. A container mounts that read-only, so there a
seccomp filter refuses the system calls instead.
"""

import errno
import os
import platform
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import NamedTuple


class Ban(NamedTuple):
    options: list[str]
    # Bubblewrap must inherit these.
    descriptors: list[int]


class _Numbers(NamedTuple):
    architecture: int
    clone: int
    unshare: int


_NUMBERS = {
    "x86_64": _Numbers(architecture=0xC000003E, clone=56, unshare=272),
    "aarch64": _Numbers(architecture=0xC00000B7, clone=220, unshare=97),
}
_CLONE3 = 435
_FIRST_X32_CALL = 0x40000000
_CLONE_NEWUSER = 0x10000000
# These are classic BPF's instructions, the offsets in `seccomp_data`, and seccomp's answers.
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000


@contextmanager
def ban_on_nesting() -> Iterator[Ban]:
    numbers = _NUMBERS.get(platform.machine())
    if not numbers or not _is_proc_sys_read_only():
        yield Ban(["--disable-userns"], [])
        return
    with TemporaryFile() as file:
        file.write(_filter(numbers))
        file.seek(0)
        yield Ban(["--seccomp", str(file.fileno())], [file.fileno()])


def _is_proc_sys_read_only() -> bool:
    return bool(os.statvfs("/proc/sys").f_flag & os.ST_RDONLY)


def _filter(numbers: _Numbers) -> bytes:
    no_such_call = _instruction(_RETURN, _FAIL_WITH | errno.ENOSYS)
    program = [
        # The calls of 32-bit programs have other numbers, which would slip through.
        _instruction(_LOAD, _ARCHITECTURE),
        _instruction(_IF_EQUAL, numbers.architecture, skip_if_so=1),
        no_such_call,
        _instruction(_LOAD, _CALL),
        _instruction(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1),
        no_such_call,
        # A filter cannot read the flags of clone3. Without it, programs fall back on clone.
        _instruction(_IF_EQUAL, _CLONE3, skip_if_not=1),
        no_such_call,
        _instruction(_IF_EQUAL, numbers.clone, skip_if_so=1),
        _instruction(_IF_EQUAL, numbers.unshare, skip_if_not=3),
        _instruction(_LOAD, _FIRST_ARGUMENT),
        _instruction(_IF_ANY_BIT, _CLONE_NEWUSER, skip_if_not=1),
        _instruction(_RETURN, _FAIL_WITH | errno.EPERM),
        _instruction(_RETURN, _ALLOW),
    ]
    return b"".join(program)


def _instruction(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_so, skip_if_not, value)
