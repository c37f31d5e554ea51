"""The rules say what an agent may run, and for how long."""

import re
from pathlib import PurePosixPath

from evals.sandbox.bubblewrap import Bubblewrap
from evals.sandbox.interface import Sandbox
from evals.sandbox.unconfined import Unconfined
from judges.values import Value

_NEVER = {
    "a shell": (
        "ash bash busybox cmd csh dash elvish fish ksh mksh nu osh posh powershell pwsh rbash rc"
        " sh tcsh toybox xonsh yash zsh"
    ),
    "a network tool": (
        "aria2c curl dig ftp host http https lftp links lynx mosh nc ncat netcat nmap nslookup"
        " openssl ping rclone rcp rlogin rsh rsync scp sftp socat ssh sshpass tcpdump telnet tftp"
        " traceroute w3m wget whois"
    ),
    "a privilege tool": (
        "at bwrap capsh chgrp chown chroot crontab doas docker fakeroot insmod kubectl machinectl"
        " modprobe mount newgrp nsenter passwd pkexec podman run0 runuser setcap setpriv sg su"
        " sudo sudoedit systemctl systemd-run umount unshare useradd usermod visudo"
    ),
    "a wrapper that starts other programs": (
        "chrt command env eval exec expect flock gdb ionice ld-linux ltrace nice nohup parallel"
        " prlimit screen script setarch setsid stdbuf strace taskset time timeout tmux watch xargs"
    ),
}
# A name also matches with a version or a variant: `ksh93`, `nc.openbsd`, `curl.exe`, `bash-static`.
_VARIANT = r"[-.\d]*([-.](exe|openbsd|traditional|static|rs|x86.*|aarch64.*))?"


class Rules(Value):
    allowed_commands: tuple[str, ...] = ()
    # False is the command line's explicit opt-out.
    sandboxed: bool = True
    max_turns: int = 30
    # One answer's tools may take this long in all. Time spent waiting for a provider is not
    # counted.
    max_seconds: float = 1800
    command_seconds: float = 60

    hashed_at_default = (
        "allowed_commands",
        "sandboxed",
        "max_turns",
        "max_seconds",
        "command_seconds",
    )

    @property
    def sandbox(self) -> Sandbox:
        return Bubblewrap() if self.sandboxed else Unconfined()

    @property
    def programs(self) -> list[str]:
        """The allowed commands that are not refused regardless."""
        return sorted({program for program in self.allowed_commands if not why_forbidden(program)})


def why_forbidden(program: str) -> str:
    """Say why a program can never be allowed, or give "" if it can."""
    if not re.fullmatch(r"[\w./+@][\w./+@-]*", program):
        return f"{program!r} is not the name of one program, without arguments"
    name = PurePosixPath(program).name.lower()
    for kind, names in _NEVER.items():
        if re.fullmatch(f"({'|'.join(names.split())}){_VARIANT}", name):
            return f"`{program}` is {kind}, which is never allowed"
    return ""
