"""The server answers its own pages, and no other site's."""

import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

OTHER_SITES = ["https://elsewhere.example", "http://127.0.0.1:1", "null"]


@pytest.fixture
def client(server):
    with httpx2.Client(base_url=server[0], trust_env=False, timeout=60) as client:
        yield client


def test_a_plain_get_is_answered_on_loopback(server, client):
    reply = client.get("/")
    assert server[0].startswith("http://127.0.0.1:")
    assert reply.status_code == 200
    assert "frame-ancestors 'self'" in reply.headers["content-security-policy"]


def test_another_host_name_is_refused(client):
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


@pytest.mark.parametrize("origin", OTHER_SITES)
def test_another_site_can_neither_read_nor_post(client, origin):
    assert "access-control-allow-origin" not in client.get("/", headers={"Origin": origin}).headers
    asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    assert client.options("/api/kernel/set_ui_element_value", headers=asking).status_code == 400
    assert client.post("/api/kernel/set_ui_element_value", headers={"Origin": origin}).status_code == 401


@pytest.mark.parametrize("origin", OTHER_SITES)
def test_another_site_gets_no_session(client, server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        connect(server[0].replace("http", "ws") + "/ws?session_id=s_abcdef", origin=origin, proxy=None)
