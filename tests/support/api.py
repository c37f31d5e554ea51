"""The API through Django's test client."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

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
