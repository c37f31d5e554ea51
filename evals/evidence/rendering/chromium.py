"""Pages are drawn by this machine's Chromium, and only in bubblewrap."""

import shutil
from pathlib import Path

from evals.evidence.rendering.conversion import our_toolchain
from evals.workspace.bubblewrap.workspace import Bubblewrap
from evals.workspace.toolchain import Toolchain

# Debian's `chromium` is a script that needs /etc, so the program behind it comes first.
PROGRAMS = ("/usr/lib/chromium/chromium", "google-chrome", "chromium", "chromium-browser")
_FOR_FONTS = (Path("/etc/fonts"), Path("/var/cache/fontconfig"))


def program() -> Path | None:
    found = (Path(path).resolve() for path in map(shutil.which, PROGRAMS) if path)
    # A snap cannot start in the sandbox.
    return next((each for each in found if each.name != "snap"), None)


def toolchain() -> Toolchain:
    own = [found.parent] if (found := program()) else []
    return our_toolchain(*own, *filter(Path.is_dir, _FOR_FONTS))


def why_unavailable() -> str:
    return Bubblewrap.why_unable_to_host(toolchain()) if program() else "Chromium is not installed."
