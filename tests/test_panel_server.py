"""The front panel's server: its guards, its refusals and its command."""

import contextlib
import json
import signal
import subprocess
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import emulator
from emulator.panel.desk import Desk
from emulator.panel.guards import MAX_UPLOAD_BYTES
from emulator.panel.server import Server
from emulator.program.schema import PATH_KEYS


@contextlib.contextmanager
def served(machine):
    server = Server(Desk(machine), 0)
    (thread := threading.Thread(target=server.serve_until_stopped)).start()
    try:
        yield server
    finally:
        server.should_exit = True
        thread.join()


def ask(url, path, body=None, headers=None):
    with contextlib.closing(HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read(), reply.headers


@pytest.fixture(scope="module")
def server():
    with served(emulator.build("letters", {"stimuli.count": 16, "stimuli.test": 8})) as server:
        yield server
        assert server.desk.session.machine.cycle == 0, "a refused request reached the machine"


def test_it_listens_on_loopback_and_its_page_may_load_nothing_else(server):
    assert server.listener.getsockname()[0] == "127.0.0.1"
    status, page, headers = ask(server.url, "/", headers={"Host": "localhost:9000"})
    assert (status, page[:15]) == (200, b"<!doctype html>")
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert ask(server.url, "/do/look", {}, {"Origin": server.url.rstrip("/")})[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_pages_are_refused(server, headers):
    assert ask(server.url, "/do/step", {"by": "pass"}, headers)[0] == 403
    assert ask(server.url, "/download/run", None, headers)[0] == 403


@pytest.mark.parametrize(
    "path", ["/../server.py", "/..%2fserver.py", "/server.py", "/download/..%2f..%2fREADME.md"]
)
def test_no_address_leads_to_a_path(server, path):
    assert ask(server.url, path)[0] == 404


@pytest.mark.parametrize("key", [*PATH_KEYS, "device", "device.preset", "training"])
def test_no_setting_leads_to_a_path(server, key, tmp_path):
    (path := tmp_path / "mine.toml").write_text("[device]\nlevels = 9\n")
    status, reply, _ = ask(server.url, "/do/restart", {"settings": {key: str(path)}})
    assert status == 400
    assert json.loads(reply)["error"].startswith(("the panel cannot set", f"{key} must be one of"))


def test_uploads_are_limited(server):
    stated = {"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    assert ask(server.url, "/do/picture", b"", stated)[0] == 413
    assert ask(server.url, "/do/picture", iter([bytes(MAX_UPLOAD_BYTES), b"!"]))[0] == 413


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("step", b"{", "expected a JSON object"),
        ("step", b"[" * 10**5, "expected a JSON object"),
        ("step", {"by": "week"}, "by must be"),
        ("step", {"by": "pass", "count": 10**9}, "count must be from"),
        ("draw", {"cells": "é"}, "base 64"),
        ("draw", {"cells": "AAAA"}, "400 pixels, got 3"),
        ("draw", b'{"cells": [NaN]}', "cells"),
        ("teach", {"label": 0}, "put a frame on the retina first"),
        ("teach", {"label": 8}, "has 8 classes"),
        ("picture", b"no picture", "the picture: damaged, or not a picture"),
        ("choose", {"unit": 512}, "from 0 to 511"),
        ("poke", {"unit": 0, "address": 0, "value": 2**15}, "from -32768 to 32767"),
        ("restart", {"settings": {"decision.weight_bits": "64"}}, "must be from 2 to 32, got 64"),
        ("restart", {"settings": {"association.excitatory": "900"}}, "the retina's 400 lines"),
        ("open", {"number": 999}, "got number 999"),
    ],
    ids=lambda each: str(each)[:24],
)
def test_bad_requests_get_a_reason_and_lose_nothing(server, action, body, words):
    edition = server.desk.edition
    status, reply, _ = ask(server.url, f"/do/{action}", body)
    assert status == 400
    assert words in json.loads(reply)["error"]
    assert json.loads(ask(server.url, "/do/look", {})[1])["edition"] == edition


def test_the_command_refuses_in_one_line(server, command, monkeypatch):
    port = server.listener.getsockname()[1]
    assert f"cannot listen on port {port}" in command("panel", "xor", "--port", port).refusal
    assert "no such file" in command("panel", "sonar", "--data", "absent.csv").refusal
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "needs the panel extra" in command("panel").refusal


def test_the_command_serves_until_ctrl_c():
    with subprocess.Popen(
        [sys.executable, "-m", "emulator", "panel", "textbook", "--port", "0", "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            reply = ask(process.stdout.readline().strip(), "/do/step", {"by": "pass", "count": 9})
        finally:
            process.send_signal(signal.SIGINT)
        assert json.loads(reply[1])["cycle"] == 94
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
