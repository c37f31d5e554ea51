"""Only allowed hosts can be reached, and a refusal is never held against an arm."""

import http.client
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evals.plans.options import OptionError
from evals.workspace.network.hosts import Leave, host_pattern, is_public, leave_for
from evals.workspace.network.proxy import Proxy
from evals.workspace.network.router import Router, listening
from tests.support.fake_provider import Say
from tests.support.projects import FIX, running, told

# A sandbox keeps 127.0.0.1 for its own servers, so ours listens on another loopback address.
OURS = "127.0.0.2"


@pytest.fixture
def site(tmp_path):
    """It serves the test's folder, and lists the paths that were asked for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.asked.append(self.path)

    (tmp_path / "word").write_text("hello")
    with ThreadingHTTPServer((OURS, 0), partial(Handler, directory=tmp_path)) as server:
        server.asked, server.url = [], f"http://{OURS}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def getting(site, path="word"):
    return (
        f"python3 -c \"import urllib.request as r; print(r.urlopen('{site.url}/{path}').read())\""
    )


@pytest.mark.parametrize(
    ("host", "port", "allowed", "leave"),
    [
        ("a.example", 443, [], Leave.NONE),
        ("a.example", 443, ["a.example"], Leave.ANY_ADDRESS),
        ("b.a.example", 443, ["a.example"], Leave.NONE),
        ("a.example", 22, ["a.example:443"], Leave.NONE),
        ("b.a.example", 443, ["*.a.example"], Leave.IF_PUBLIC),
        ("ba.example", 443, ["*.a.example"], Leave.NONE),
        ("a.example", 443, ["*"], Leave.IF_PUBLIC),
        ("a.example", 443, ["*", "a.example:443"], Leave.ANY_ADDRESS),
    ],
)
def test_only_a_host_that_is_named_may_be_private(host, port, allowed, leave):
    assert leave_for(host, port, allowed) is leave


def test_no_address_of_this_machine_or_its_neighbours_is_public():
    private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1"
    in_six = "::1 :: fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1"
    assert list(filter(is_public, f"{private} {in_six}".split())) == []
    assert is_public("93.184.215.14") and is_public("2606:2800:21f::1")


@pytest.mark.parametrize("written", ["https://a.example", "a.example/x", "", "a b", "a.*"])
def test_a_host_is_given_alone(written):
    with pytest.raises(ValueError, match="Give a host alone"):
        host_pattern(written)


@pytest.mark.parametrize("tunnels", [False, True])
@pytest.mark.parametrize("allowed", [[OURS], [], ["*"], [f"{OURS}:1"]])
def test_the_proxy_reaches_our_listener_only_by_its_name(site, allowed, tunnels):
    proxy = Proxy(allowed)
    with listening(Router(proxy=proxy.serve)) as port:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
        if tunnels:
            connection.set_tunnel(OURS, site.server_port)
        try:
            connection.request("GET", "/word" if tunnels else f"{site.url}/word")
            got = connection.getresponse().read()
        except OSError:
            got = b""
        connection.close()
    expected = (True, ["/word"], set()) if allowed == [OURS] else (False, [], {OURS})
    assert (got == b"hello", site.asked, proxy.refused) == expected


@pytest.mark.parametrize("sandbox", ["bubblewrap", "container"], indirect=True)
def test_the_setup_and_the_tests_have_the_hosts_and_an_answer_only_if_it_asks(
    read, measure, provider, site, sandbox
):
    provider.respond = running(getting(site, "word?answer"))
    task = {"verify": getting(site, "word?test")}
    measure(read([task], setup=getting(site, "word?setup")), hosts=[OURS])
    assert sorted(site.asked) == ["/word?setup", "/word?test", "/word?test"]
    provider.requests.clear()
    measure(read([{"network": True}]), hosts=[OURS])
    assert told(provider) == ["b'hello'"]


def test_a_setup_that_is_refused_names_the_flag_and_nothing_is_paid(read, measure, provider, site):
    summary = measure(read(setup=getting(site)))
    assert f"--allow-host {OURS}" in summary.pairs[0].unscored_reason
    assert (provider.requests, site.asked) == ([], [])


def test_a_skill_that_was_refused_a_host_does_not_hurt(read, measure, provider, site):
    def respond(seen):
        command = f"{getting(site)} && {FIX}" if "QUALITY" in seen.system else FIX
        return Say("Done.", tool_calls=[] if seen.turn else [("run_command", {"command": command})])

    provider.respond = respond
    summary = measure(read([{"network": True}] * 6))
    [spot] = summary.blind_spots
    assert (summary.verdict, spot.kind) == ("unproven", "host-refused")
    assert summary.scores.assessment.shows_harm and f"--allow-host {OURS}" in spot.fix


def test_a_url_is_fetched_only_from_an_allowed_host(app, read, measure, provider, site):
    app.git("tag", "--annotate", "--message=First", "v1", "buggy")
    app.git("update-server-info")
    comparison = read(repository={"url": f"{site.url}/app/.git", "ref": "v1"})
    with pytest.raises(OptionError, match=f"--allow-host {OURS}"):
        measure(comparison)
    with pytest.raises(OptionError, match=f"{OURS} is not allowed"):
        measure(comparison, hosts=["*"])
    assert site.asked == []
    provider.respond = running("git log --format=%s --all; git remote")
    assert measure(comparison, hosts=[OURS]).scores.avg_diff == 3
    assert told(provider) == ["Break x\nBegin"]
