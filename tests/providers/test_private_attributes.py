"""We set these private attributes. After a rename upstream, that would do nothing, in silence."""

import httpcore2
import httpx2
import openai


def test_the_deadline_replaces_a_backend_that_each_transport_has():
    with httpx2.Client(proxy="http://127.0.0.1:1", trust_env=False) as client:
        direct, proxied = client._transport, *client._mounts.values()
        for transport in (direct, proxied):
            assert isinstance(transport._pool._network_backend, httpcore2.SyncBackend)


def test_the_openai_client_keeps_its_extra_headers_where_we_replace_them():
    with openai.OpenAI(api_key="dummy", default_headers={"X-Old": "1"}) as client:
        assert client._custom_headers == {"X-Old": "1"}
        client._custom_headers = {}
        assert "X-Old" not in client.default_headers
