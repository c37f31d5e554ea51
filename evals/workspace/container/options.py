"""These flags hold for every container of ours."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from evals.workspace import limits

NO_NETWORK = "none"
# Only a container whose image may change does without these, as its tasks may use sudo.
UNCHANGING = ("--read-only", "--security-opt=no-new-privileges")
# An engine passes these in unasked, and a proxy's address may hold a password.
_PROXIES = ("ALL_PROXY", "FTP_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def confined(name: str, network: str, memory_bytes: int, processes: int) -> list[str]:
    """`network` is NO_NETWORK, or that of another container which has none."""
    flags = ["run", "--rm", "--interactive", "--pull=never", f"--name={name}", "--stop-timeout=0"]
    flags += ["--log-driver=none", "--no-healthcheck", f"--network={network}"]
    flags += ["--cap-drop=ALL", f"--pids-limit={processes}"]
    flags += [f"--memory={memory_bytes}", f"--memory-swap={memory_bytes}"]
    if network == NO_NETWORK:
        # The default name is random, and would show in a command's output.
        flags.append("--hostname=sandbox")
    return flags + variables(dict.fromkeys((*_PROXIES, *map(str.lower, _PROXIES)), ""))


def variables(environment: Mapping[str, str]) -> list[str]:
    return [f"--env={name}={value}" for name, value in environment.items()]


def mount(path: Path, inside: str, *, is_writable: bool = False) -> str:
    """The flag is read as a line of CSV."""
    source, target = (text.replace('"', '""') for text in (str(path), inside))
    return (
        f'--mount=type=bind,"source={source}","target={target}"{"" if is_writable else ",readonly"}'
    )


def scratch(inside: str) -> str:
    return f"--tmpfs={inside}:exec,mode=1777,size={limits.SCRATCH_BYTES}"


def hosted_mounts(
    home: str, read_only: Mapping[str, Path], folders: Iterable[str] = ()
) -> Iterator[str]:
    """The engine would make the folders on the way to a mount, and for root alone."""
    parents = {str(each) for inside in read_only for each in PurePosixPath(inside).parents}
    in_home = (each for each in parents if each.startswith(f"{home}/"))
    yield from map(scratch, sorted({home, *in_home, *folders}))
    yield from (mount(path, inside) for inside, path in read_only.items())
