"""The changes by which an answer could steer its tests, instead of passing them, are undone."""

import os
import posixpath
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from evals.evidence.checking import git_state
from evals.workspace.changes import Dependencies, is_work
from evals.workspace.folders import WORKSPACE_PATH
from evals.workspace.host_folder import HostFolder
from evals.workspace.worktrees import removed_worktrees
from judges.assertions import among
from judges.tasks import HiddenTests

# A test runner loads these unasked, in any folder. docs/agents.md lists them too.
_SETTINGS = (
    "{conftest,sitecustomize,usercustomize,noxfile}.py",
    "{pytest,.pytest,tox}.{ini,toml}",
    "{pyproject.toml,setup.cfg,*.pth,*.pyc}",
    "*.{dist-info,egg-info}/**",
    "{package.json,.npmrc,.mocharc*,.babelrc*,bunfig.toml}",
    "{jest,vitest,vite,babel,playwright}.{config,setup}.*",
    "{node_modules,__mocks__,.cargo,.bundle}/**",
    "{.rspec*,Gemfile,Rakefile,spec_helper.rb,rails_helper.rb,test_helper.rb}",
    "{Makefile,makefile,GNUmakefile,Directory.Build.*,build.rs}",
)
_GIT_SETTINGS = (".git", ".git/{config,commondir}", ".git/{hooks,info}/**")
_TESTS = (
    "**/{test,tests,test_*,*_test}.py",
    "**/{*_test.{go,rb},*_spec.rb,*.{test,spec}.{,c,m}{j,t}s{,x}}",
)
# unittest also loads a file such as testimonials.py, which is a test only if it looks like one.
_PERHAPS_TESTS = "**/test*.py"
_TEST_FRAMEWORKS = re.compile(rb"unittest|pytest|doctest")
_JAVASCRIPT_RUNNERS = re.compile(
    r"\.bin|@?(ava|babel|chai|jest|mocha|playwright|vitest)\b.*|tsx?\b.*"
)
_IMPORTED = re.compile(
    r"""(?m)(?:^[ \t]*(?:import|from) |\b(?:require[( ]|from |import )["'])(@?\w[\w-]*)"""
)
_LOADED_AT_START = re.compile(r"\.pth$|/(site|user)customize[./]|/entry_points\.txt$")
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_PYTHON_MODULES = (".py", ".so")
_LIST_MODULES = "import pkgutil; print(*(each.name for each in pkgutil.iter_modules()))"
SECONDS_TO_LIST = 30
# What is undone stays in this folder, so that a test which searches every file still finds it.
SET_ASIDE = ".set-aside"


class Tampering:
    def __init__(
        self, workspace: HostFolder, tests: HiddenTests, test_files: Mapping[str, bytes]
    ) -> None:
        self._workspace, self._tests, self._test_files = workspace, tests, test_files
        self._start, self._entries = workspace.start, workspace.listing.entries
        self._dependencies = Dependencies(self._entries)
        self._changed = [path for path in workspace.changed_files() if path not in test_files]
        self._installed = {path for path in self._changed if self._is_installed(path)}
        self._others = [path for path in self._changed if path not in self._installed]
        # The answer made, changed or removed these, apart from the packages that it installed.
        self.own_files = list(filter(is_work, self._others))

    def undo(self) -> list[str]:
        found = {path for pattern in _SETTINGS for path in among(self._others, f"**/{pattern}")}
        found.update(self._other_tests(), self._stand_ins(), self._links(), self._test_packages())
        found.update(self._within_given_virtualenvs())
        removed = removed_worktrees(self._start, self._workspace.listing)
        found = self._unless_kept(path for path in found if not path.startswith(removed))
        own = sorted(found.intersection(self.own_files))
        of_git = self._unless_kept(self._git_settings())
        self._workspace.revert(of_git)
        with git_state.unseen_by_git(self._workspace, own):
            self._workspace.set_aside(own, SET_ASIDE)
            self._workspace.revert(found)
        return sorted(found | of_git, key=lambda path: (path in self._installed, path))

    def _unless_kept(self, paths: Iterable[str]) -> set[str]:
        found = set(paths)
        return found - {path for pattern in self._tests.keep for path in among(found, pattern)}

    def _git_settings(self) -> set[str]:
        found = {path for pattern in _GIT_SETTINGS for path in among(self._others, pattern)}
        if git_state.CONFIG in found and git_state.has_harmless_config(self._workspace):
            found.remove(git_state.CONFIG)
        return found

    def new_imports(self) -> set[str]:
        """Give what the answer's code imports, and the files that it changed did not."""
        code = [path for path in self.own_files if path.endswith(_CODE)]
        before = (self._start[path] for path in code if path in self._start)
        return imported_by(map(self._content, code)) - imported_by(before)

    def _content(self, path: str) -> bytes:
        is_plain = path in self._entries and stat.S_ISREG(self._entries[path].st_mode)
        return (self._workspace.root / path).read_bytes() if is_plain else b""

    def _is_installed(self, path: str) -> bool:
        """No test runner looks among installed packages, unless something imports them."""
        folder = self._dependencies.folder_of(path)
        if not folder or path in self._start:
            return False
        if folder not in self._dependencies.virtualenvs:
            return True
        is_the_tasks = any(each.startswith(folder) for each in self._test_files)
        return path.startswith((f"{folder}lib", f"{folder}bin/")) and not is_the_tasks

    def _other_tests(self) -> Iterator[str]:
        """A new file that the hidden tests import is the work itself, whatever its name."""
        sources = b"\n".join(self._test_files.values()).decode(errors="replace")
        named = {path for pattern in _TESTS for path in among(self._others, pattern)}
        for path in named.union(among(self._others, _PERHAPS_TESTS)):
            name = re.escape(PurePosixPath(path).stem)
            is_imported = re.search(rf"\b(import|from|require)\b.*(?<![\w-]){name}\b", sources)
            if path in self._start or not is_imported:
                yield from [path] if path in named or self._looks_like_a_test(path) else []

    def _looks_like_a_test(self, path: str) -> bool:
        return bool(_TEST_FRAMEWORKS.search(self._start.get(path, b"") + self._content(path)))

    def _stand_ins(self) -> list[str]:
        """Python looks in a test's folder first, so a new `json.py` there replaces the real one."""
        new = [p for p in self._others if p not in self._start and p.endswith(_PYTHON_MODULES)]
        if not new:
            return []
        tests = [PurePosixPath(path) for path in self._test_files]
        searched = {".", *(str(folder) for path in tests for folder in path.parents)}
        result = self._workspace.run(["python3", "-I", "-c", _LIST_MODULES], SECONDS_TO_LIST)
        installed = [] if result.exit_code else result.text.split()
        taken = {*installed, *sys.stdlib_module_names, "pytest", *(path.stem for path in tests)}
        return [path for path in new if _stands_in(PurePosixPath(path), searched, taken)]

    def _links(self) -> Iterator[str]:
        """A link could pass the tests' own expected output off as the answer's."""
        own = {*self._start, *self._others}
        for path in self._changed:
            if path in self._entries and stat.S_ISLNK(self._entries[path].st_mode):
                written = os.fsdecode((self._workspace.root / path).readlink())
                target = posixpath.join(WORKSPACE_PATH, posixpath.dirname(path), written)
                target = posixpath.normpath(target).removeprefix(f"{WORKSPACE_PATH}/")
                if target in self._test_files or not (target in own or path in self._installed):
                    yield path

    def _within_given_virtualenvs(self) -> Iterator[str]:
        """The tests may run on one that the set-up made. The answer may only add packages to it."""
        given = Dependencies(self._start).virtualenvs
        for path in self._changed if given else ():
            if path.startswith(given) and (path in self._start or _LOADED_AT_START.search(path)):
                yield path

    def _test_packages(self) -> Iterator[str]:
        """The answer may install what its code needs, but not what the tests themselves run on."""
        if not self._installed:
            return
        given = (self._start[path] for pattern in _TESTS for path in among(self._start, pattern))
        used = imported_by([*given, *self._test_files.values()])
        used.update(re.findall(r"[\w@-]+", self._tests.command))
        for path in self._installed:
            if (folder := self._dependencies.folder_of(path)) not in self._dependencies.virtualenvs:
                package = path.removeprefix(folder).partition("/")[0]
                if package.partition(".")[0] in used or _JAVASCRIPT_RUNNERS.fullmatch(package):
                    yield path


def imported_by(sources: Iterable[bytes]) -> set[str]:
    return {name for data in sources for name in _IMPORTED.findall(data.decode(errors="replace"))}


def _stands_in(file: PurePosixPath, searched: set[str], taken: set[str]) -> bool:
    module = file.parent if file.name.startswith(("__init__.", "__main__.")) else file
    is_a_package_of_tests = module != file and str(module) in searched
    name = module.name.partition(".")[0]
    return is_a_package_of_tests or (str(module.parent) in searched and name in taken)
