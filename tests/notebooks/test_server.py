"""The server answers its own pages, and no other site's."""

import os
import re
from pathlib import Path

import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from skinlab import Study
from skinlab.views.lab import STUDY_VARIABLE, notebooks

OTHER_SITES = ["https://elsewhere.example", "http://127.0.0.1:1", "null"]


@pytest.fixture(autouse=True)
def _restored_environment(monkeypatch):
    monkeypatch.setenv(STUDY_VARIABLE, "")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def client(server):
    with httpx2.Client(base_url=server.address, trust_env=False, timeout=60) as client:
        client.get("/", params={"token": server.token})
        yield client


@pytest.mark.parametrize("path", ["/", "/label/", "/favicon.ico", "/judge/?token=wrong", "/?token=", "/?token=é"])
def test_another_account_is_refused(server, path):
    reply = httpx2.get(server.address + path, trust_env=False, timeout=60)
    assert (reply.status_code, "skinlab lab" in reply.text) == (401, True)
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.address.replace("http", "ws") + "/label/ws?session_id=s_abcdef", proxy=None)


def test_one_visit_admits_to_every_page(client):
    assert {client.get(notebook.address).status_code for notebook in notebooks()} == {200}


def test_start_needs_no_script_and_the_other_pages_scripts_are_kept(client):
    start = client.get("/")
    assert "Which notebook answers which question" in start.text and start.headers["cache-control"] == "no-store"
    assert client.get("/label", follow_redirects=True).url.path == "/label/"
    for kind in ("stylesheet", "prefetch"):
        file = client.get(re.search(rf'<link rel="{kind}" href="([^"]+)"', start.text)[1])
        assert "immutable" in file.headers["cache-control"] and "content-encoding" not in file.headers


def test_a_plain_get_is_answered_on_loopback(server, client):
    reply = client.get("/")
    assert server.address.startswith("http://127.0.0.1:")
    assert reply.status_code == 200
    assert "frame-ancestors 'self'" in reply.headers["content-security-policy"]


def test_another_host_name_is_refused(client):
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_the_app_runs_no_code_that_it_is_sent(client):
    assert client.post("/label/api/kernel/execute", json={"code": "1"}).status_code in (401, 403)


@pytest.mark.parametrize("origin", OTHER_SITES)
def test_another_site_can_neither_read_nor_post(client, origin):
    for path in ("/", "/label/"):
        assert "access-control-allow-origin" not in client.get(path, headers={"Origin": origin}).headers
    asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    assert client.options("/label/api/kernel/set_ui_element_value", headers=asking).status_code == 400
    assert client.post("/label/api/kernel/set_ui_element_value", headers={"Origin": origin}).status_code == 401


@pytest.mark.parametrize("origin", OTHER_SITES)
def test_another_site_gets_no_session(client, server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        socket = server.address.replace("http", "ws") + f"/label/ws?session_id=s_abcdef&token={server.token}"
        connect(socket, origin=origin, proxy=None)


def test_a_busy_port_is_bad_input(server, command):
    result = command("lab", server.folder, "--headless", "--port", server.address.rsplit(":", 1)[1])
    assert result.exit_code == 2
    assert "Give another with --port" in result.output


@pytest.mark.parametrize(
    "option, program, copy",
    [
        ("--edit", "marimo._cli.cli.main", "notebooks/01_kappa.py"),
        ("--jupyter", "jupyterlab.labapp.LabApp.launch_instance", "report.ipynb"),
    ],
)
def test_the_editors_get_copies_that_are_never_overwritten(command, monkeypatch, option, program, copy):
    launches, file = [], Path("skinlab-demo", copy)
    monkeypatch.setattr(program, launches.append)
    assert command("lab", option, "--headless").exit_code == 0
    assert "skinlab" in file.read_text(encoding="utf-8")
    file.write_text("my own work")
    assert command("lab", option, "--headless").exit_code == 0
    assert file.read_text() == "my own work"
    assert len(launches) == 2 and "127.0.0.1" in " ".join(launches[0])


def test_a_copy_that_no_longer_runs_gets_a_fresh_one_beside_it(command, monkeypatch):
    monkeypatch.setattr("marimo._cli.cli.main", lambda options: None)
    assert "no longer runs" not in command("lab", "--edit").output
    old = Path("skinlab-demo/notebooks/01_kappa.py")
    original, outdated = old.read_text(encoding="utf-8"), "from skinlab.views import gone_page"
    old.write_text(outdated)
    for _ in range(2):
        assert "Your 01_kappa.py no longer runs" in command("lab", "--edit").output
    assert old.read_text() == outdated
    assert [file.read_text(encoding="utf-8") for file in old.parent.glob("*fresh*")] == [original]


def test_a_file_needs_no_init_and_its_work_is_kept_until_the_file_changes(command, monkeypatch):
    monkeypatch.setattr("skinlab.views.server.Server.serve", lambda server: None)

    def opened_on(rows):
        Path("labels.csv").write_text("item,ann,gpt\n" + "".join(f"i{at},{at % 2},{at % 2}\n" for at in range(rows)))
        assert "/?token=" in command("lab", "labels.csv", "--judge", "gpt", "--headless").output
        return Study.open(os.environ[STUDY_VARIABLE])

    study = opened_on(10)
    assert study.names("judge") == ["gpt"]
    study.record("remark")
    assert opened_on(10).events("remark")
    assert len(opened_on(12).items) == 12
