"""The proxy's recipe is taken from the manual, and run as it stands there."""

import ssl
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.providers.proxies import private_tls
from tests.support.commands import Project, program, wait_for
from tests.support.forms import fields_on
from tests.support.services import free_port

pytestmark = pytest.mark.xdist_group("team")

MANUAL = Path(__file__).parents[2] / "docs/operating.md"
PASSWORD = "a long pass phrase"
# With one process and its own folders, nginx needs neither root nor anything of the system's.
FRAME = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {
        listen 127.0.0.1:%d ssl;
        ssl_certificate tls.pem; ssl_certificate_key tls.key;
        %s
    }
}
"""


@pytest.fixture(scope="module")
def visitor(_running_team, tmp_path_factory):
    """It gives a client that comes through nginx from the loopback address that it is given."""
    folder, outer, inner = tmp_path_factory.mktemp("nginx"), free_port(), free_port()
    address = f"https://127.0.0.1:{outer}"
    recipe = MANUAL.read_text().partition("```nginx\n")[2].partition("```")[0]
    (folder / "nginx.conf").write_text(FRAME % (outer, recipe.replace(":8765", f":{inner}")))
    private_tls(folder / "tls.pem")
    trust = ssl.create_default_context(cafile=folder / "tls.pem")

    def client_from(source):
        transport = httpx2.HTTPTransport(verify=trust, local_address=source)
        return httpx2.Client(base_url=address, transport=transport, trust_env=False, timeout=60)

    def answers():
        try:
            return client_from("127.0.0.1").get("/healthz").is_success
        except httpx2.TransportError:
            return False

    # Debian keeps it off an ordinary user's PATH.
    installed = "/usr/sbin/nginx" if Path("/usr/sbin/nginx").exists() else program("nginx")
    command = [installed, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
    with Project(folder) as project, subprocess.Popen(command) as nginx:
        try:
            project.env = _running_team.env | {"SKILLEVAL_URL": address}
            project.start("serve", "--port", inner)
            making = project.start("admin", "create", "proxied", stdin=subprocess.PIPE)
            making.communicate(f"{PASSWORD}\n")
            wait_for(answers)
            yield client_from
        finally:
            nginx.terminate()


def sign_in(client, password=PASSWORD, **headers):
    form = fields_on(client.get("/sign-in")) | {"username": "proxied", "password": password}
    origin = str(client.base_url).rstrip("/")
    return client.post("/sign-in", data=form, headers={"Origin": origin, **headers})


def test_a_member_signs_in_over_tls_and_gets_secure_cookies(visitor):
    client = visitor("127.0.0.1")
    assert sign_in(client).headers["Location"] == "/"
    assert (
        "max-age"
        in client.get("/team/members").raise_for_status().headers["Strict-Transport-Security"]
    )
    assert {cookie.secure for cookie in client.cookies.jar} == {True}


def test_a_button_pressed_while_signed_out_remembers_its_page(visitor):
    client = visitor("127.0.0.1")
    form, page = fields_on(client.get("/sign-in")), str(client.base_url.join("/runs"))
    response = client.post("/steer/any", data=form, headers={"Referer": page})
    assert response.headers["Location"] == "/sign-in?next=/runs"


def test_an_upload_above_nginxs_own_limit_reaches_the_server(visitor, team):
    response = visitor("127.0.0.1").post(
        "/api/v1/runs",
        files={"skill": ("skill.zip", bytes(3_000_000))},
        headers={"Authorization": f"Bearer {team.token}"},
    )
    assert response.status_code == 422 and response.json()["errors"]


def test_a_lockout_follows_the_visitors_own_address(visitor):
    guesser = visitor("127.0.0.2")
    for number in range(5):
        last = sign_in(guesser, "wrong", **{"X-Forwarded-For": f"127.0.1.{number}"})
    assert (last.status_code, sign_in(visitor("127.0.0.3")).status_code) == (429, 302)
