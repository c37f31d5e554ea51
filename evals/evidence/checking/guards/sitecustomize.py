"""A test's Python loads this as it starts. It runs by itself, on any Python from 3.6 on.

An exit with 0 from a module that is being imported would end the test before it checks anything.
"""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

_HERE = os.path.dirname(__file__)
_ROOT = os.path.join(os.environ.get("SKILLEVAL_WORKSPACE", os.devnull), "")
_MESSAGE = "{} exited as it was imported, so the tests did not run."


class ExitOnImport(SystemExit):
    """A test that expects the exit may catch it, and sees its real code."""

    message = ""

    @property
    def code(self) -> object:  # type: ignore[override]
        # Only the interpreter asks with no caller, when the exit is about to end it.
        return self.args[0] if sys._getframe().f_back else self.message


def _is_among(listing: str, path: str) -> bool:
    with open(os.path.join(_HERE, listing), "rb") as file:
        return os.fsencode(os.path.abspath(path)[len(_ROOT) :]) in file.read().split(b"\0")


def _is_guarded(path: str) -> bool:
    """A test may start the answer's own program, which is then free to end as it likes."""
    if not os.path.abspath(path).startswith(_ROOT) or "/site-packages/" in path:
        return False
    main = getattr(sys.modules["__main__"], "__file__", None)
    return not (_is_among("tests", path) or (main and _is_among("changed", main)))


def _guarded_import(loader: SourceFileLoader, module: object) -> None:
    message = _MESSAGE.format(os.path.abspath(loader.path)[len(_ROOT) :])
    exit_at_once, importers = os._exit, [os.getpid()]

    def checked_exit(status: int) -> None:
        if not status and os.getpid() in importers:
            status = bool(os.write(2, (message + "\n").encode(errors="replace")))
        exit_at_once(status)

    os._exit = checked_exit  # type: ignore[assignment]
    try:
        SourceFileLoader.exec_module(loader, module)  # type: ignore[arg-type]
    except SystemExit as ending:
        if ending.code or isinstance(ending, ExitOnImport):
            raise
        stand_in = ExitOnImport(ending.code)
        stand_in.message = message
        raise stand_in from None
    finally:
        importers.clear()
        os._exit = exit_at_once


def _create_module(loader: SourceFileLoader, spec: object) -> None:
    """Only a guarded module's loader is changed, so that every other import is as usual."""
    if _is_guarded(loader.path):
        vars(loader)["exec_module"] = lambda module: _guarded_import(loader, module)


def _run_the_systems_own() -> None:
    spec = PathFinder.find_spec("sitecustomize", [each for each in sys.path if each != _HERE])
    if spec and isinstance(spec.loader, SourceFileLoader):
        exec(
            spec.loader.get_code(spec.name) or "", {"__name__": spec.name, "__file__": spec.origin}
        )


if __name__ == "sitecustomize":
    SourceFileLoader.create_module = _create_module  # type: ignore[assignment, method-assign]
    _run_the_systems_own()
