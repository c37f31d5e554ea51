"""A release is put to every use, so that its database holds every kind of record.

Each use also notes the steps that can follow it. `next_steps.py` takes those steps.
"""

import os
import re
from contextlib import contextmanager

from tests.support import containers
from tests.support.clients import installed_clients
from tests.support.commands import PATIENCE_SECONDS, wait_for
from tests.support.fake_provider import Fail, Say
from tests.upgrade.next_steps import await_watch, request_of
from tests.upgrade.people import RULES, open_to_people
from tests.upgrade.user_files import FILES

FIRST_DAY = "2026-06-15T09:00Z"
SECOND_DAY = "2026-06-16T10:00Z"
UPGRADE = "2026-06-16T15:00Z"
WATCH_IS_DUE = "2026-06-17T12:00Z"

JUDGE = "claude-haiku-4-5"
JUDGED = f"--judge-model {JUDGE}"
ONE_AT_A_TIME = {"concurrency": 1}
# Each command has its exit code. All of them are repeated after an upgrade.
COMMANDS = {
    "pairwise": (f"greeter --runs 2 {JUDGED} --commit abc123 --branch main", 0),
    "graded": (f"greeter --tasks suites/evals.json {JUDGED}", 0),
    "assertions": ("greeter --tasks suites/assertions.yaml --judge-provider none", 0),
    "two-versions": (f"compare greeter edited/greeter {JUDGED}", 0),
    "one-order": (f"greeter --tasks suites/one-order.yaml --judge-orders one --seed 7 {JUDGED}", 0),
    "chained": (f"greeter --tasks suites/chained.yaml --skill polite {JUDGED}", 0),
    "failed-gate": (f"harmful --runs auto --gate block-harm {JUDGED}", 1),
    "agent": (f"coder {JUDGED}", 0),
    "batch": (f"library {JUDGED}", 0),
    "triggers": ("triggers library/alpha --among library --runs 2", 0),
    "chat-draft": ("eval generate library/bare --name chat --count 2 --kind chat", 0),
    "coding-draft": ("eval generate library/bare --name coding --kind coding", 0),
}


def fill(deployment):
    """This gives all that is needed to use the records again, and leaves the server stopped."""
    deployment.set_clock(FIRST_DAY)
    access = open_to_people(deployment)
    uses = Uses(deployment)
    uses.finish_runs()
    uses.work_in_sandboxes()
    uses.read_every_format()
    uses.search()
    uses.review_answers()
    uses.check_the_judge()
    uses.submit_with_keys()
    uses.leave_runs_open()
    uses.stop_commands()
    uses.stop_submissions()
    uses.run_out_of_budget()
    uses.note_stored_versions()
    uses.archive_a_skill()
    uses.use_another_project()
    uses.watch_a_decline()
    uses.stop_the_server()
    return {
        "files": FILES,
        "clock": UPGRADE,
        "access": access,
        "steps": uses.steps,
        "repeated_skills": ["greeter", "harmful", "coder", "alpha"],
        "paid_for": uses.paid_for,
    }


class Uses:
    def __init__(self, deployment):
        self.deployment = deployment
        self.steps = {}
        # These are the requests that the stopped runs had got a reply to.
        self.paid_for = []

    def finish_runs(self):
        for name, (command, exit_code) in COMMANDS.items():
            self.deployment.run(command, exit_code)
            self.steps[name] = {"action": "repeat", "command": command, "exit_code": exit_code}
        for command in (
            f"stylist {JUDGED}",
            f"{COMMANDS['pairwise'][0]} --fresh",
            f"compare greeter greeter {JUDGED}",
            f"edited/greeter --tasks suites/branch.yaml --branch feature {JUDGED}",
            f"messy {JUDGED}",
            f"drifter {JUDGED}",
        ):
            self.deployment.run(command)

    def work_in_sandboxes(self):
        """No step follows these, so that the tests need no sandbox, client or container."""
        deployment, usual = self.deployment, self.deployment.env
        path = f"{installed_clients()}{os.pathsep}{usual['PATH']}"
        deployment.env = usual | containers.set_up() | {"PATH": path}
        for command in (
            f"builder --allow shell --sandbox bubblewrap {JUDGED}",
            f"hosted --runner claude-code --sandbox bubblewrap {JUDGED}",
            "harbor/count --model claude-sonnet-4-6",
        ):
            report = deployment.json(command)
            assert report["tasksImproved"] == 1, report
        deployment.env = usual

    def read_every_format(self):
        for suite in (
            *("dotnet/eval.yaml", "waza/eval.yaml", "plugin"),
            *("checked/evals.json", "json/tasks.json"),
        ):
            self.deployment.run(f"polyglot --tasks suites/{suite} {JUDGED}")

    def search(self):
        self.deployment.run(f"improve weak {JUDGED}")
        self._interrupt(f"improve feeble --concurrency 1 {JUDGED}", 5)
        path = f"/batches/{self.deployment.listed('/runs')[0]['batch']}"
        self.steps["paused-search"] = {"action": "resume_search", "path": path}

    def use_another_project(self):
        self.deployment.run(f"polite --tasks suites/project.yaml --project web {JUDGED}")

    def run_out_of_budget(self):
        """The budget is raised again, so the run's cause must say that it can be resumed."""
        deployment = self.deployment

        def set_budget(amount):
            deployment.browser.post("/team/policy", **RULES | {"monthly_budget": amount})

        files = {"skill": "pending", "suite": "suites/budget.yaml"}
        with self._at_call(3, lambda: set_budget("1")):
            response = deployment.submit("/runs", files, {"judge_model": JUDGE, **ONE_AT_A_TIME})
            deployment.ended(f"/runs/{response.raise_for_status().json()['id']}")
        set_budget(RULES["monthly_budget"])
        self._note_stopped("out-of-budget", "paused", "resume_by_api")

    def review_answers(self):
        browser = self.deployment.browser
        first_run = self.deployment.listed("/runs")[-1]
        address = f"/runs/{first_run['id']}/review"
        for choice in ("A", "B", "tie"):
            pair = re.search(r'name="pair" value="(\d+)"', browser.open(address))[1]
            browser.post(address, pair=pair, choice=choice)

    def check_the_judge(self):
        for name, labels in (
            ("calibration", "calibration.yaml --runs 2"),
            ("reviews", "--reviews --runs 1"),
        ):
            command = f"judge check {labels} {JUDGED}"
            self.deployment.run(command)
            self.steps[name] = {"action": "check_judge_again", "command": command}

    def submit_with_keys(self):
        fields = {"judge_model": JUDGE, "commit": "def456", "gate": "block-harm"}
        for name, route, files in (
            ("run", "/runs", {"skill": "polite", "suite": "suites/submitted.yaml"}),
            ("batch", "/batches", {"repository": "changed/library", "base": "library"}),
        ):
            submission = {"route": route, "files": files, "fields": fields, "key": f"{name}-1"}
            started = self.deployment.submit(**submission).raise_for_status().json()
            assert self.deployment.ended(f"{route}/{started['id']}")["status"] == "done"
            self.steps[f"submitted-{name}"] = {"action": "submit_again", **submission}

    def leave_runs_open(self):
        report = self.deployment.json(f"pending --tasks suites/unproven.yaml {JUDGED}")
        assert report["verdict"] == "unproven"
        self.steps["unproven"] = {"action": "add_rounds", "run": report["id"], "rounds": 2}

        def unreliable(seen):
            if "Question 1" in seen.text and "QUALITY" in seen.system:
                return Fail(400, "too-long")
            is_unusable = "Question 2" in seen.text and seen.is_judge
            return "I cannot say." if is_unusable else self.deployment.model(seen)

        with self._answered_by(unreliable):
            report = self.deployment.json(f"pending --tasks suites/incomplete.yaml {JUDGED}", 2)
        assert report["pairs"] == {"scored": 1, "unscored": 2}
        self.steps["incomplete"] = {"action": "retry_unscored", "run": report["id"]}

        def silent(seen):
            is_cut_off = "Question 1" in seen.text and "QUALITY" in seen.system
            return Say("", "cut-off", "Hmm.") if is_cut_off else self.deployment.model(seen)

        with self._answered_by(silent):
            report = self.deployment.json(f"pending --tasks suites/cut-off.yaml {JUDGED}", 2)
        assert [spot["kind"] for spot in report["blindSpots"]] == ["cut-off"], report

    def stop_commands(self):
        # The agent has finished one answer by then, and has had the first turn of the other.
        for name, suite, call in (("chat", "paused.yaml", 5), ("agent", "paused-agent", 4)):
            self._interrupt(f"pending --tasks suites/{suite} --concurrency 1 {JUDGED}", call)
            self._note_stopped(f"paused-{name}", "paused", "resume_by_command")

        with self._at_call(4, lambda: Fail(401, "bad-key")):
            self.deployment.run(f"pending --tasks suites/failed.yaml --concurrency 1 {JUDGED}", 2)
        self._note_stopped("failed", "failed", "resume_by_api")

        # An answer reserves about $1.25, so the limit is met after a few of them.
        limit = "--max-cost 1.28 --concurrency 1"
        with self._answered_by(self._reply_and_note):
            self.deployment.run(f"pending --tasks suites/limited.yaml {limit} {JUDGED}", 2)
        self._note_stopped("out-of-money", "paused", "resume_by_api", max_cost=50)

    def stop_submissions(self):
        files = {"skill": "pending", "suite": "suites/cancelled.yaml"}
        self._steer_at_call(3, "cancel", "/runs", files)

        files = {"skill": "pending", "queries": "suites/queries.json", "among": "library"}
        self._steer_at_call(2, "pause", "/trigger-checks", files, runs=1)
        self._note_stopped("paused-triggers", "paused", "resume_by_api")

        batch = self._steer_at_call(1, "pause", "/drafts", {"repository": "undrafted"}, count=2)
        self.steps["paused-drafts"] = {"action": "resume_by_api", "path": batch}

    def note_stored_versions(self):
        browser = self.deployment.browser
        for name, skill, prompt in (
            ("chat", "greeter", "Question 1 on greetings"),
            ("graded", "greeter", "Greet a guest"),
            ("coding", "coder", "Fix the app"),
            ("with-warnings", "Messy_Skill", "Tidy the log"),
        ):
            page = self._page_of(skill)
            suites = browser.addresses_on(page, r"/suites/\d+")
            (suite,) = (each for each in suites if prompt in browser.open(each))
            form = {"suite": suite.rpartition("/")[2], "model": "claude-sonnet-4-6", "runs": 1}
            self.steps[f"measured-{name}"] = {
                "action": "measure_from_page",
                "skill": skill,
                "page": page,
                "form": form | {"judge_model": JUDGE},
            }

    def archive_a_skill(self):
        self.deployment.browser.post(f"{self._page_of('first')}/archive")

    def watch_a_decline(self):
        deployment = self.deployment
        deployment.run("watch drifter --every 1 --yes")
        await_watch(deployment, "drifter", FIRST_DAY)
        deployment.model.decline = 3
        deployment.restart_at(SECOND_DAY)
        await_watch(deployment, "drifter", SECOND_DAY)
        assert len(deployment.listed("/alerts")) == 1
        step = {"action": "let_watch_check", "skill": "drifter", "clock": WATCH_IS_DUE}
        self.steps["watch"] = step | {"decline": 6}

    def stop_the_server(self):
        """A team's run stays active, as during an upgrade. An embedded server pauses its run."""
        deployment = self.deployment
        files = {"skill": "pending", "suite": "suites/active.yaml"}
        fields = {"model": "gpt-6.1-terra", "judge_model": "gemini-3.5-flash", **ONE_AT_A_TIME}
        with self._at_call(5, lambda: self._terminate(deployment.server)):
            started = deployment.submit("/runs", files, fields).raise_for_status().json()
            deployment.server.wait(PATIENCE_SECONDS)
        action = "carry_on" if deployment.database.is_for_a_team else "resume_by_api"
        self.steps["server-stopped"] = {"action": action, "path": f"/runs/{started['id']}"}

    def _page_of(self, skill):
        return self.deployment.browser.addresses_on(f"/?q={skill}", r"/skills/\d+")[0]

    def _note_stopped(self, name, status, action, **more):
        run = self.deployment.listed("/runs")[0]
        path = f"/runs/{run['id']}"
        progress = self.deployment.get(path)["progress"]
        assert run["status"] == status and 0 < progress["done"] < progress["total"], (run, progress)
        self.steps[name] = {"action": action, "path": path, **more}

    def _interrupt(self, command, call):
        with self._at_call(call, lambda: self._terminate(process)):
            process = self.deployment.start(command)
            assert process.wait(PATIENCE_SECONDS) == 130

    def _terminate(self, process):
        """The call in flight gets its reply only once the process has stopped taking more."""
        log = self.deployment.log
        before = len(log.read_text())
        process.terminate()
        wait_for(lambda: "in flight" in log.read_text()[before:])

    def _steer_at_call(self, call, verb, route, files, **fields):
        deployment, paths = self.deployment, []

        def steer():
            deployment.api.post(f"{wait_for(lambda: paths)[0]}/{verb}").raise_for_status()

        with self._at_call(call, steer):
            response = deployment.submit(route, files, fields | ONE_AT_A_TIME).raise_for_status()
            paths.append(response.json()["url"].removeprefix(deployment.address))
            deployment.ended(paths[0])
        return paths[0]

    def _at_call(self, number, happen):
        """Something happens during that call. What it returns, if anything, is the reply."""
        requests = self.deployment.provider.requests
        before = len(requests)

        def respond(seen):
            if len(requests) - before == number and (reply := happen()):
                return reply
            return self._reply_and_note(seen)

        return self._answered_by(respond)

    def _reply_and_note(self, seen):
        self.paid_for.append(request_of(seen))
        return self.deployment.model(seen)

    @contextmanager
    def _answered_by(self, respond):
        self.deployment.provider.respond = respond
        yield
        self.deployment.provider.respond = self.deployment.model
