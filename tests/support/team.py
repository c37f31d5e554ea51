"""The team deployment as real processes, started with the commands of docker-compose.yml."""

import json
import secrets
from pathlib import Path

import httpx2
import yaml

from tests.support import planted
from tests.support.commands import PAUSE_FOR_A_SERVER, Project, wait_for
from tests.support.models import MODELS
from tests.support.services import free_port, query

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())


class Team(Project):
    def __init__(self, folder, postgres, redis, provider, lease_seconds=10):
        super().__init__(folder, may_fork=True)
        self.postgres, self.redis, self.provider = postgres, redis, provider
        self.database, self.port = postgres.new_database(), free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.env = provider.env | {
            "SKILLEVAL_DATABASE_URL": self.database,
            "SKILLEVAL_BROKER_URL": redis.url,
            "SKILLEVAL_SECRET_KEY": secrets.token_hex(32),
            "SKILLEVAL_CACHE": str(folder / "cache"),
            "SKILLEVAL_LEASE_SECONDS": str(lease_seconds),
        }

    def open(self):
        """Everything but the workers."""
        assert self.service("migrate").wait() == 0, self.log()
        self.service("web")
        self.service("beat")
        self.token = self.run("token", "create", "tests").stdout.strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.api = httpx2.Client(
            base_url=f"{self.address}/api/v1", headers=headers, trust_env=False, timeout=60
        )
        wait_for(self.is_healthy)

    def service(self, name, *more):
        here = {"0.0.0.0": "127.0.0.1", "8765": self.port, "/tmp/alive": self.folder / name}
        arguments = [here.get(word, word) for word in COMPOSE["services"][name]["command"][1:]]
        with (self.folder / "services.log").open("a") as log:
            return self.start_anew(*arguments, *more, stdout=log, stderr=log)

    def worker(self, *more):
        before = self.log().count("The worker is ready")
        process = self.service("worker", *more)
        wait_for(lambda: self.log().count("The worker is ready") > before)
        return process

    def log(self):
        return (self.folder / "services.log").read_text()

    def is_healthy(self):
        try:
            return self.api.get(f"{self.address}/healthz").is_success
        except httpx2.TransportError:
            return False

    def submit(self, tasks=6, **fields):
        """Every submission asks new questions, so that no run can borrow another's calls."""
        mark = secrets.token_hex(4)
        suite = [{"id": n, "prompt": f"Question {n} of {mark}?"} for n in range(tasks)]
        files = {
            "skill": ("SKILL.md", planted.skill_text()),
            "suite": ("tasks.yaml", planted.suite_text(suite)),
        }
        response = self.api.post("/runs", data=MODELS | fields, files=files)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def ended(self, run_id, patience=120):
        status = (
            "SELECT status FROM evals_run WHERE id = %s AND status NOT IN ('queued', 'running')"
        )
        wait_for(lambda: self.query(status, run_id), patience, PAUSE_FOR_A_SERVER)
        return self.api.get(f"/runs/{run_id}").json()

    def set_policy(self, **rules):
        names = ("allowed_models", "callback_hosts", "allowed_commands", "allowed_hosts")
        lists = {name: [] for name in names}
        allowable = ("hidden_tests", "clients", "images", "builds")
        switches = {f"allows_{each}": False for each in allowable}
        others = {"provider_limits": {}, "prices": {}, "ci_percent": 0, "alert_webhook": ""}
        row = json.dumps({"id": 1, "main_model": ""} | lists | switches | others | rules)
        selected = "SELECT * FROM json_populate_record(NULL::evals_policy, %s)"
        self.query(f"INSERT INTO evals_policy {selected}", row)

    def query(self, sql, *parameters):
        return query(self.database, sql, *parameters)
