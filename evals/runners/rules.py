"""The rules say what an agent may run, and for how long."""

import re
from pathlib import Path, PurePosixPath

from evals.sandbox.bubblewrap import Bubblewrap
from evals.sandbox.container.sandbox import Container
from evals.sandbox.interface import Host, Sandbox
from evals.sandbox.toolchain import Toolchain
from evals.sandbox.unconfined import Unconfined
from judges.tasks import Environment
from judges.values import Value

# Allowing this gives the agent a shell, and with it every program in the sandbox.
SHELL = "shell"
# Harbor's tasks are long, and their commands compile and compute.
MACHINE_TURNS = 100
MACHINE_COMMAND_SECONDS = 600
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


class Rules(Value):
    allowed_commands: tuple[str, ...] = ()
    # False is the command line's explicit opt-out.
    sandboxed: bool = True
    max_turns: int = 30
    # One answer's tools may take this long in all. Time spent waiting for a provider is not
    # counted.
    max_seconds: float = 1800
    command_seconds: float = 60
    # This is the absolute path of a folder with a `bin`, such as a virtual environment.
    toolchain: str = ""
    in_containers: bool = False
    # A task's own image holds its commands and tests, though not the conversion of its files.
    image: str = ""

    # The rest says how a run is planned, and is not stored with it.
    finds_its_sandbox: bool = False
    # These are the real clients that a server's workers have. With None, this machine's are used.
    client_versions: dict[str, str] | None = None
    may_use_images: bool = True
    allows_network_for_tests: bool = True
    # If a server has this list, a judge that nobody named is taken from it.
    allowed_models: tuple[str, ...] = ()

    hashed_at_default = (
        "allowed_commands",
        "sandboxed",
        "max_turns",
        "max_seconds",
        "command_seconds",
    )

    @property
    def sandbox(self) -> Sandbox:
        return self.host if self.sandboxed else Unconfined(self._toolchain)

    @property
    def host(self) -> Host:
        """A real client never runs outside a sandbox."""
        if self.image or self.in_containers:
            return Container(self.image)
        return Bubblewrap(self._toolchain)

    @property
    def _toolchain(self) -> Toolchain | None:
        return Toolchain.at(Path(self.toolchain)) if self.toolchain else None

    def sandbox_with(self, toolchain: Toolchain) -> Sandbox:
        """Give the sandbox for a program of our own."""
        if self.in_containers:
            return Container()
        return Bubblewrap(toolchain) if self.sandboxed else Unconfined(toolchain)

    def with_a_sandbox_that_works(self) -> "Rules":
        """Containers are slower, and see none of this machine's programs, so they come second."""
        is_open = self.finds_its_sandbox and self.sandboxed
        if is_open and Bubblewrap().why_unavailable() and not Container().why_unavailable():
            return self.model_copy(update={"in_containers": True})
        return self

    def inside(self, environment: Environment | None) -> "Rules":
        """Whoever names an image means its programs to be used, so it comes with a shell."""
        if environment is None:
            return self
        own: dict[str, object] = {"image": environment.reference, "allowed_commands": (SHELL,)}
        if machine := environment.machine:
            own |= {
                "max_turns": MACHINE_TURNS,
                "max_seconds": machine.seconds or self.max_seconds,
                "command_seconds": max(self.command_seconds, MACHINE_COMMAND_SECONDS),
            }
        return self.model_copy(update=own | {"toolchain": ""})

    @property
    def as_stored(self) -> "Rules":
        """Installing a client, for one, changes no other runner's answers and must void none."""
        planning = {
            "finds_its_sandbox",
            "client_versions",
            "may_use_images",
            "allowed_models",
            "allows_network_for_tests",
        }
        unused = {"toolchain"} if self.in_containers else set()
        return Rules.model_validate(self.model_dump(exclude=planning | unused))

    @property
    def gives_a_shell(self) -> bool:
        return SHELL in self.programs

    @property
    def programs(self) -> list[str]:
        """The allowed commands that are not refused regardless."""
        return sorted({each for each in self.allowed_commands if not self.why_refused(each)})

    def why_refused(self, program: str) -> str:
        if program == SHELL and not self.sandboxed:
            return "A shell is given only inside the sandbox"
        return why_forbidden(program)

    def is_confined_like(self, other: "Rules") -> bool:
        is_offered = other.in_containers or other.finds_its_sandbox or not self.in_containers
        return self.sandboxed and is_offered and self.toolchain in ("", other.toolchain)

    def allows(self, program: str) -> bool:
        names = _PYTHONS if program in _PYTHONS else {program}
        return not names.isdisjoint(self.programs)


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
