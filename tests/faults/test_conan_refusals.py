"""A Conan remote that refuses an upload is told from one that fails."""

import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rocsmith.engine.conan_remote import ConanRemote
from rocsmith.errors import MachineError

KEY = "a401b403"


@pytest.fixture
def upload(tmp_path, monkeypatch):
    """Uploads to an empty remote that answers every PUT with a status, and returns the remote."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if "/conans/" in self.path else 200)
            self.send_header("X-Conan-Server-Capabilities", "revisions")
            self.end_headers()

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(server.status, explain=server.explanation)

        def log_message(self, *_):
            pass

    def attempt(status, explanation=None):
        server.status, server.explanation = status, explanation
        (file := tmp_path / "result").write_bytes(b"result")
        remote = ConanRemote(f"http://127.0.0.1:{server.server_port}/secret", tmp_path)
        with closing(remote):
            remote.upload("tests", KEY, file)
        return remote

    monkeypatch.delenv("CONAN_LOGIN_USERNAME", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield attempt
        server.shutdown()


def test_a_server_error_is_no_refused_login_whatever_its_text_holds(upload):
    with pytest.raises(MachineError, match="500") as raised:
        upload(500, "403: Permission denied for user")
    assert "CONAN_PASSWORD" not in raised.value.fix
    assert "secret" not in raised.value.message


def test_a_remote_that_refuses_the_login_is_only_read(upload):
    assert not upload(403).wants("tests", "another")
