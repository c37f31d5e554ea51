"""The allowlist names the programs that our agent may start. The sandbox is the real boundary."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from evals.workspace.spec import Sandbox

# Allowing this gives the agent a shell, and with it every program in the sandbox.
SHELL = "shell"
_PYTHONS = {"python", "python3"}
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


@dataclass(frozen=True)
class Allowlist:
    names: Collection[str]
    sandbox: Sandbox

    @property
    def programs(self) -> list[str]:
        """The names that are not refused regardless."""
        return sorted({each for each in self.names if not self.why_refused(each)})

    @property
    def gives_a_shell(self) -> bool:
        return SHELL in self.programs

    def allows(self, program: str) -> bool:
        names = _PYTHONS if program in _PYTHONS else {program}
        return not names.isdisjoint(self.programs)

    def why_refused(self, program: str) -> str:
        if program == SHELL and not self.sandbox.is_confined:
            return "A shell is given only inside the sandbox"
        return why_forbidden(program)


def why_forbidden(program: str) -> str:
    """Say why a program can never be allowed, or give "" if it can."""
    if not re.fullmatch(r"[\w./+@][\w./+@-]*", program):
        return f"{program!r} is not the name of one program, without arguments"
    name = PurePosixPath(program).name.lower()
    for kind, names in _NEVER.items():
        if re.fullmatch(f"({'|'.join(names.split())}){_VARIANT}", name):
            instead = f"; `{SHELL}` gives one inside the sandbox" if kind == "a shell" else ""
            return f"`{program}` is {kind}, which is never allowed{instead}"
    return ""
