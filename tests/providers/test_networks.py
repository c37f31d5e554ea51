"""Proxies, private certificate authorities and extra headers, as docs/models.md gives them."""

import os
import traceback

import pytest

from evals.providers.errors import FatalError, TransientError
from evals.providers.registry import check_ready, send
from tests.providers.calls import CLAUDE, COMPATIBLE, GEMINI, GPT, every_hosted_model, request
from tests.providers.proxies import Connect, NoProxy, Socks, private_tls, serving
from tests.support.fake_provider import FakeProvider, Raw

HEADER_VARIABLES = {
    CLAUDE: "ANTHROPIC_CUSTOM_HEADERS",
    GPT: "OPENAI_CUSTOM_HEADERS",
    GEMINI: "GEMINI_CUSTOM_HEADERS",
    COMPATIBLE: "OPENAI_COMPATIBLE_CUSTOM_HEADERS",
    "azure:mine": "AZURE_OPENAI_CUSTOM_HEADERS",
}


@pytest.fixture(autouse=True)
def _no_network_settings(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def private_ca(monkeypatch, tmp_path):
    """The provider speaks TLS, and this file vouches for it."""
    with FakeProvider(private_tls(tmp_path / "ca.pem")) as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield str(tmp_path / "ca.pem")


@every_hosted_model
@pytest.mark.parametrize(
    ("variable", "scheme", "handler"),
    [
        ("ALL_PROXY", "socks5", Socks),
        ("all_proxy", "socks5h", Socks),
        ("HTTPS_PROXY", "http", Connect),
    ],
)
def test_a_call_goes_through_the_proxy(private_ca, monkeypatch, model, variable, scheme, handler):
    monkeypatch.setenv("SSL_CERT_FILE", private_ca)
    with serving(handler) as proxy:
        monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
        assert (send(request(model)).text, len(proxy.ports)) == ("ok", 1)


@every_hosted_model
def test_a_host_in_no_proxy_is_called_directly(provider, monkeypatch, model):
    with serving(Socks) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
        monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.1")
        assert (send(request(model)).text, proxy.ports) == ("ok", [])


@every_hosted_model
def test_a_proxy_that_fails_is_named(provider, monkeypatch, model):
    with serving(NoProxy) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
        with pytest.raises(TransientError, match="Check the proxy in ALL_PROXY"):
            send(request(model))


@every_hosted_model
def test_an_unknown_kind_of_proxy_is_explained_without_its_password(provider, monkeypatch, model):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter22@127.0.0.1:9")
    with pytest.raises(FatalError, match="socks5://") as caught:
        send(request(model))
    assert "hunter22" not in "".join(traceback.format_exception(caught.value))


@every_hosted_model
def test_an_untrusted_certificate_stops_the_run_with_the_fix(private_ca, model):
    with pytest.raises(FatalError, match=r"private CA.*SSL_CERT_FILE"):
        send(request(model))


@every_hosted_model
def test_a_missing_certificate_file_is_explained(private_ca, monkeypatch, model):
    monkeypatch.setenv("SSL_CERT_FILE", private_ca + ".missing")
    with pytest.raises(FatalError, match="SSL_CERT_FILE must name"):
        send(request(model))


@pytest.mark.parametrize("model", HEADER_VARIABLES)
def test_a_provider_gets_its_own_extra_headers_and_no_others(services, monkeypatch, model):
    for each, variable in HEADER_VARIABLES.items():
        monkeypatch.setenv(variable, f"X-For: {each}\nX-{variable}: yes")
    send(request(model))
    headers = services.requests[0].headers
    assert (headers["x-for"], list(headers.values()).count("yes")) == (model, 1)


@every_hosted_model
def test_an_echoed_header_is_hidden(provider, monkeypatch, model):
    monkeypatch.setenv(HEADER_VARIABLES[model], "X-Gateway-Key: Bearer gateway-secret")
    provider.respond = lambda seen: Raw({"error": {"message": "gateway-secret has expired"}}, 401)
    with pytest.raises(FatalError, match=r"\[key\] has expired"):
        send(request(model))


def test_a_malformed_header_is_caught_before_any_call(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team=search")
    with pytest.raises(FatalError, match="OPENAI_CUSTOM_HEADERS must hold"):
        check_ready(GPT)
