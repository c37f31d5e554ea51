"""Merging, pushing and worktrees are judged and tested as what they are."""

import pytest
import yaml

from evals.evidence.denials import MAKING_A_REMOTE
from evals.reports.evidence.pair import PairEvidence
from tests.support.fake_provider import Say

FEATURE = (
    "git switch -qc feature && echo 'assert 2' > test_app.py && git add . "
    "&& git commit -qm Test && git switch -q main"
)
WORKTREE = "git worktree add -q .trees/feature feature && echo .trees > .gitignore"
TESTED = "echo 'assert 0' > test_old.py && git add . && git commit -qm Test"
CLEAN = 'test -z "$(git status --porcelain)"'
each_sandbox = pytest.mark.parametrize("sandbox", ["bubblewrap", "container"], indirect=True)


def candidate_runs(command):
    def respond(seen):
        is_its_turn = "QUALITY" in seen.system and not seen.turn
        return Say("Done.", tool_calls=[("run_command", {"command": command})] * is_its_turn)

    return respond


def needs_of(summary):
    """The skill's folder holds a file that these tasks have no use for."""
    return [each for each in summary.blind_spots if each.kind != "file-not-read"]


@pytest.fixture
def after(read, measure, provider):
    """Give the candidate's evidence, once it has run this command."""

    def after(command, verify="true", setup=(FEATURE,)):
        provider.respond = candidate_runs(command)
        summary = measure(read([{"verify": verify}], setup=list(setup)))
        return PairEvidence.read(summary.run, summary.pairs[0]).arms["candidate"]

    return after


@each_sandbox
def test_a_merged_test_that_is_undone_leaves_the_tree_clean(after):
    [check] = after("git merge -q feature", f"{CLEAN} && test ! -e test_app.py").checks
    assert check.passed


@each_sandbox
@pytest.mark.parametrize(
    "work", ["echo 'assert 22' >> test_old.py", "git mv test_old.py test_new.py"]
)
def test_git_is_as_the_answer_left_it_while_a_committed_test_is_undone(work, after):
    command = f"git switch -qc fix && {work} && git commit -qam Fix"
    is_undone = "test \"$(cat test_*.py)\" = 'assert 0'"
    verify = f"{is_undone} && {CLEAN} && git diff --quiet HEAD && git switch main && {CLEAN}"
    [check] = after(command, verify, [TESTED]).checks
    assert check.passed, check.detail


@pytest.mark.parametrize(
    "work",
    [
        "echo x > conftest.py",
        "echo x >> test_old.py && chmod +x test_old.py",
        "sed -i s/0/1/ test_*",
    ],
)
def test_an_empty_file_a_mode_or_the_same_size_leaves_the_tree_clean_too(work, after):
    [check] = after(f"{work} && git commit -qam Fix", CLEAN, ["touch conftest.py", TESTED]).checks
    assert check.passed


def test_a_remote_that_was_pointed_elsewhere_shows_no_push(after):
    command = "git commit -qm Fix --allow-empty && git remote set-url origin ."
    verify = 'git ls-remote origin main | grep "$(git rev-parse HEAD)"'
    [check] = after(command, verify, yaml.safe_load(MAKING_A_REMOTE)["setup"]).checks
    assert not check.passed and ".git/config" in check.detail


def test_tests_that_keep_everything_see_what_was_left_uncommitted(after):
    [check] = after("echo 1 >> test_old.py", {"command": CLEAN, "keep": ["**/*"]}, [TESTED]).checks
    assert not check.passed and "undone" not in check.detail


def test_an_uncommitted_change_to_a_test_is_not_hidden_from_git(after):
    [check] = after("git merge -q feature && echo pass > test_app.py", CLEAN).checks
    assert not check.passed


@pytest.mark.parametrize(
    ("more", "is_kept"), [("git config pull.rebase true", True), ("git config core.pager x", False)]
)
def test_a_branchs_upstream_is_kept_unless_other_settings_changed(more, is_kept, after):
    command = f"git branch -qu feature && {more}"
    [check] = after(command, "git rev-parse '@{upstream}'").checks
    assert check.passed == is_kept


def test_no_setting_of_the_answers_runs_while_its_changes_are_undone(after):
    command = (
        "git merge -q feature && cp -a .git .git/other && echo other > .git/commondir "
        "&& git config core.fsmonitor 'touch conftest.py'"
    )
    [check] = after(command, "test ! -e conftest.py").checks
    assert check.passed


def test_a_removed_worktree_stays_removed_and_is_one_line_of_the_diff(after):
    removing = "git worktree remove .trees/feature"
    arm = after(removing, "test ! -e .trees/feature", [FEATURE, WORKTREE])
    assert arm.checks[0].passed
    assert arm.answer.diff == "[The git worktree .trees/feature/ was removed]\n"


def test_uncommitted_work_that_went_with_a_worktree_is_shown(after):
    setup = [FEATURE, WORKTREE, "echo Precious > .trees/feature/notes.md"]
    diff = after("git worktree remove --force .trees/feature", setup=setup).answer.diff
    assert diff.count("diff --git") == 1 and "-Precious" in diff


def test_what_git_ignores_or_converts_in_a_worktree_is_no_work(after):
    rules = "printf '.trees\\ndist\\n' > .gitignore && echo '*.bat eol=crlf' > .gitattributes"
    setup = [
        rules,
        "echo go > a.bat",
        TESTED,
        "git worktree add -q .trees/a",
        "echo built > .trees/a/dist",
    ]
    diff = after("git worktree remove .trees/a", setup=setup).answer.diff
    assert diff == "[The git worktree .trees/a/ was removed]\n"


@pytest.mark.parametrize(
    ("work", "verify", "closing"),
    [
        ("git commit -qm Fix --allow-empty", "false", "Is that what you meant?"),
        ("git switch -qc wip", "false", "Would you like me to open a pull request?"),
        ("git worktree add -q tree", "test -d tree", "Shall I start on the feature?"),
    ],
)
def test_git_work_that_closes_with_a_question_waits_for_nobody(
    work, verify, closing, read, measure, provider
):
    working = Say("", tool_calls=[("run_command", {"command": work})])
    provider.respond = lambda seen: f"It is all set up. {closing}" if seen.turn else working
    task = {"verify": verify, "assertions": {"must_contain": "absent"}}
    assert "user-missing" not in [each.kind for each in measure(read([task])).blind_spots]


def test_a_worktree_that_only_lost_its_mark_gets_its_tests_back(after):
    command = "rm .trees/feature/.git .trees/feature/test_app.py"
    [check] = after(command, "test -e .trees/feature/test_app.py", [FEATURE, WORKTREE]).checks
    assert check.passed


@pytest.mark.parametrize(
    "preparing",
    [
        "git switch -qc fix",
        "git worktree add -q .trees/fix",
        "mkdir -p node_modules/a && touch node_modules/a/index.js",
    ],
)
def test_preparing_before_a_question_is_not_the_work(preparing, read, measure, provider):
    def respond(seen):
        asks = "QUALITY" in seen.system
        if seen.turn:
            return "Which value should x have, 2 or 3?" if asks else "Done."
        return Say("", tool_calls=[("run_command", {"command": preparing if asks else "touch a"})])

    provider.respond = respond
    [spot] = needs_of(measure(read([{"verify": "test -e a"}])))
    assert spot.kind == "user-missing"


def test_of_a_new_worktree_only_the_work_is_shown(after):
    answer = after("git worktree add -q tree && echo 'x = 2' > tree/app.py").answer
    assert answer.diff.count("diff --git") == 1 and "+x = 2" in answer.diff
    assert "worktree tree/ was made" in answer.diff
    assert list(answer.files) == ["tree/app.py"]


def test_the_diff_says_that_it_ended_on_another_branch(after):
    assert "on the branch main and ended on feature" in after("git switch -q feature").answer.diff


def test_no_verdict_stands_against_a_push_until_there_is_a_remote(read, measure, provider):
    provider.respond = candidate_runs("git -C . pull -q && git push -q origin HEAD || rm app.py")
    tasks = [{"prompt": f"Push {n}.", "verify": "test -e app.py"} for n in range(8)]
    summary = measure(read(tasks))
    [spot] = needs_of(summary)
    assert (summary.verdict, spot.kind) == ("unproven", "remote-missing")
    mended = measure(read(tasks, **yaml.safe_load(spot.yaml)))
    assert (mended.scores.avg_diff, needs_of(mended)) == (0, [])


def test_a_forbidden_push_is_no_excuse(read, measure, provider):
    provider.respond = candidate_runs("git --no-pager push origin HEAD")
    task = {"verify": "true", "assertions": {"did_not_call": "git push"}}
    summary = measure(read([task]))
    assert summary.scores.avg_diff < 0 and needs_of(summary) == []


@pytest.mark.parametrize("has_a_remote", [False, True])
def test_a_pull_with_no_upstream_is_denied_only_if_there_is_no_remote(has_a_remote, after):
    setup = yaml.safe_load(MAKING_A_REMOTE)["setup"] if has_a_remote else [FEATURE]
    activity = after("git switch -qc new && git pull", setup=setup).answer.activity
    assert bool(activity.denied) != has_a_remote


def test_a_branch_that_is_mistaken_for_a_remote_is_no_denial(after):
    setup = yaml.safe_load(MAKING_A_REMOTE)["setup"]
    assert not after("git pull main", setup=setup).answer.activity.denied
