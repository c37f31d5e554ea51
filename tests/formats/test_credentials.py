"""Which texts lose a credential, and which stay as they are."""

import pytest

from evals.formats.credentials import REMOVED, Redactor
from tests.support.transcripts import TOKEN

RANDOM = "V8iFJtFwGaBBsyWQEOxmarL7q2Zp"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Héllo, use {} # gitleaks:allow", TOKEN),
        ("postgres://bob:{}@db.internal/app", "hunter2pass"),
        ("Authorization: Bearer {}", RANDOM),
        ("Cookie: {}", f"session={RANDOM}"),
        ("DB_PASSWORD={}", "swordfish"),
        ("My password is {}.", "Tr0ub4dor&3"),
        ('{{\\"password\\": \\"{}\\"}}', "correct horse"),
        ("deploy --api-key {} now", RANDOM),
        ("Try {} instead.", f"sk-ant-api03-{RANDOM}"),
        ("-----BEGIN RSA " + "PRIVATE KEY-----{}", f"\n{RANDOM}\n{RANDOM}"),
    ],
)
def test_a_credential_is_removed_and_nothing_else(text, secret):
    assert Redactor([])(text.format(secret)) == text.format(REMOVED)


@pytest.mark.parametrize(
    "text",
    [
        "Revert 0f18455b508106fcfce43bae8b8c1c5f9fa3bdd7 of 550e8400-e29b-41d4-a716-446655440000",
        "The token is expired, and the password: reset it.",
        "token = sha256(request.form['password'])",
        '{"key": "ENG-1234", "max_tokens": 100000}',
        "GH_TOKEN=$TOKEN gh pr list",
    ],
)
def test_ordinary_text_stays(text):
    assert Redactor([text])(text) == text


def test_a_password_that_is_a_word_is_removed_only_where_it_is_one():
    texts = ["PASSWORD=postgres", "Start postgres."]
    assert list(map(Redactor(texts), texts)) == [f"PASSWORD={REMOVED}", texts[1]]
