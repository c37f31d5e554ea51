"""These flags hold for every container of ours."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from evals.workspace import limits
from evals.workspace.folders import HOME_PATH

NO_NETWORK = "none"
# An engine passes these in unasked, and a proxy's address may hold a password.
_PROXIES = ("ALL_PROXY", "FTP_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def confined(name: str, network: str, memory_bytes: int, processes: int) -> list[str]:
    """`network` is NO_NETWORK, that of another container, or "" for the engine's usual one."""
    flags = ["run", "--rm", "--interactive", "--pull=never", f"--name={name}", "--stop-timeout=0"]
    flags += ["--log-driver=none", "--no-healthcheck", "--security-opt=no-new-privileges"]
    flags += ["--cap-drop=ALL", f"--pids-limit={processes}"]
    flags += [f"--memory={memory_bytes}", f"--memory-swap={memory_bytes}"]
    if network == NO_NETWORK:
        # The default name is random, and would show in a command's output.
        flags.append("--hostname=sandbox")
    if network:
        flags.append(f"--network={network}")
    given = {} if network else os.environ
    proxies = {name: given.get(name, "") for name in (*_PROXIES, *map(str.lower, _PROXIES))}
    return flags + variables({name: "" if "@" in each else each for name, each in proxies.items()})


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


def hosted_mounts(read_only: Mapping[str, Path]) -> Iterator[str]:
    """The engine would make the folders on the way to a mount, and for root alone."""
    parents = {str(each) for inside in read_only for each in PurePosixPath(inside).parents}
    in_home = (each for each in parents if each.startswith(f"{HOME_PATH}/"))
    yield from map(scratch, sorted({HOME_PATH, *in_home}))
    yield from (mount(path, inside) for inside, path in read_only.items())
