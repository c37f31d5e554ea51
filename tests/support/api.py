"""The API through Django's test client."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from evals.formats.files.archive import zip_files
from skilleval_web.accounts.models import Token
from tests.support import planted
from tests.support.runs import MODELS


class Api(Client):
    def __init__(self, role="editor", issuer=None):
        self.secret = Token.issue("ci", role, issuer)
        super().__init__(
            enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"}
        )

    def submit(self, headers=None, files=None, **fields):
        contents = {
            "skill": ("SKILL.md", planted.skill_text()),
            "suite": ("tasks.yaml", planted.suite_text(2)),
        } | (files or {})
        uploads = {
            field: SimpleUploadedFile(file[0], file[1].encode())
            for field, file in contents.items()
            if file
        }
        return self.post("/api/v1/runs", MODELS | fields | uploads, headers=headers)

    def start(self, route, headers=None, **fields):
        """A field that is a dict of paths and texts is sent as a zip."""
        for name, value in fields.items():
            if isinstance(value, dict):
                files = {path: text.encode() for path, text in value.items()}
                fields[name] = SimpleUploadedFile(f"{name}.zip", zip_files(files))
        return self.post(f"/api/v1/{route}", fields, headers=headers)


def problem(response):
    (error,) = response.json()["errors"]
    return response.status_code, error["field"]
