"""Debian's docker-registry on loopback, and the ways in which it asks for a login."""

import base64
import json
import re
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from tests.faults.processes import until

USER = "packager"
PASSWORD = "correct-horse-7391"
IDENTITY_TOKEN = "refresh-token-5820"
_BCRYPT_OF_PASSWORD = "$2b$04$M8lEWZCNCRzmsCNK/D2GBu2KAyWJfSjnHDvc8rUXxdci4/i0hq0Fm"
_SERVICE = "test-registry"


@contextmanager
def serving(services, checkers, folder, *, auth=None, tls=None):
    """Yield a registry's HOST:PORT. It runs on the host, as a sandbox has no network."""
    settings = {
        "version": "0.1",
        "http": {"addr": "127.0.0.1:0"},
        "log": {"level": "info", "accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
    }
    if auth:
        settings["auth"] = auth
    if tls:
        settings["http"]["tls"] = tls
    (folder / "registry.yml").write_text(json.dumps(settings))
    root = services.roots.root(checkers, "images").top
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    command = [*loader, root / "usr/bin/docker-registry", "serve", folder / "registry.yml"]
    log = folder / "registry.log"
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            yield until(lambda: re.search(r'listening on ([\d.:]+)[,"]', log.read_text()))[1]
        finally:
            server.terminate()


def password_login(folder):
    """Return the `auth` settings of a registry that takes USER and PASSWORD."""
    (folder / "htpasswd").write_text(f"{USER}:{_BCRYPT_OF_PASSWORD}\n")
    return {"htpasswd": {"realm": _SERVICE, "path": str(folder / "htpasswd")}}


def certificate(folder):
    """Return the `tls` settings of a registry with a self-signed certificate for 127.0.0.1."""
    key, public = folder / "key.pem", folder / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", "/CN=registry", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", public], check=True, capture_output=True)
    return {"certificate": str(public), "key": str(key)}


@contextmanager
def token_login(folder):
    """Yield the `auth` settings of a registry whose token server takes IDENTITY_TOKEN."""
    signer = certificate(folder)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            if form.get("refresh_token") != [IDENTITY_TOKEN]:
                self.send_error(401)
                return
            self.send_response(200)
            self.end_headers()
            token = _access_token(signer, scopes=form["scope"][0].split())
            self.wfile.write(json.dumps({"access_token": token}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield {
                "token": {
                    "realm": f"http://127.0.0.1:{server.server_port}/token",
                    "service": _SERVICE,
                    "issuer": _SERVICE,
                    "rootcertbundle": signer["certificate"],
                }
            }
        finally:
            server.shutdown()


def _access_token(signer, scopes):
    """Return a JSON Web Token that grants scopes such as repository:rocm:pull,push."""

    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    der = ssl.PEM_cert_to_DER_cert(Path(signer["certificate"]).read_text())
    header = {"typ": "JWT", "alg": "RS256", "x5c": [base64.b64encode(der).decode()]}
    access = [
        {"type": kind, "name": name, "actions": actions.split(",")}
        for kind, name, actions in (scope.split(":") for scope in scopes)
    ]
    claims = {"iss": _SERVICE, "aud": _SERVICE, "exp": int(time.time()) + 600, "access": access}
    signed = b".".join(encoded(json.dumps(part).encode()) for part in (header, claims))
    sign = ["openssl", "dgst", "-sha256", "-sign", signer["key"]]
    return (signed + b"." + encoded(subprocess.check_output(sign, input=signed))).decode()
