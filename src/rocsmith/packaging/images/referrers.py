"""Attaching files to a pushed image as OCI referrers. The Docker engine cannot do that."""

import hashlib
import ipaddress
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import requests

from rocsmith.errors import MachineError
from rocsmith.lock.transfers import AGENT
from rocsmith.packaging.images.oci import full_name

ARTIFACT_TYPES = {
    "sbom": "application/vnd.cyclonedx+json",
    "provenance": "application/vnd.in-toto+json",
}
_MANIFEST, _INDEX = (f"application/vnd.oci.image.{each}.v1+json" for each in ("manifest", "index"))
_DOCKER = "application/vnd.docker.distribution.manifest"
_ACCEPTED = {"Accept": f"{_MANIFEST},{_INDEX},{_DOCKER}.v2+json,{_DOCKER}.list.v2+json"}
_TIMEOUT_SECONDS = 120


def attach(reference: str, digest: str, files: Mapping[str, Path]) -> tuple[str, ...]:
    """`files` has each by its artifact type. Return the digests of their manifests."""
    try:
        with requests.Session() as session:
            repository = _Repository(session, reference)
            image = repository.ask("GET", f"manifests/{digest}", headers=_ACCEPTED)
            subject = _described(image.headers["Content-Type"], image.content)
            return tuple(_attach(repository, subject, *each) for each in files.items())
    except (requests.RequestException, LookupError) as error:
        raise MachineError(
            f"{reference} was pushed, but its SBOM and provenance were not: {error}",
            fix="Check `docker login`, and that the registry takes OCI artifacts.",
        ) from None


def _attach(repository: "_Repository", subject: Mapping[str, Any], kind: str, file: Path) -> str:
    titled = {"annotations": {"org.opencontainers.image.title": file.name}}
    content = {
        "schemaVersion": 2,
        "mediaType": _MANIFEST,
        "artifactType": kind,
        "config": repository.upload("application/vnd.oci.empty.v1+json", b"{}"),
        "layers": [repository.upload(kind, file.read_bytes()) | titled],
        "subject": subject,
    }
    entry = _described(_MANIFEST, json.dumps(content).encode()) | {"artifactType": kind}
    if "OCI-Subject" not in repository.put(entry["digest"], content).headers:
        # A registry with no referrers API has them in an index, under a tag made of the digest.
        tag = subject["digest"].replace(":", "-")
        old = repository.ask("GET", f"manifests/{tag}", headers=_ACCEPTED, may_lack=True)
        others = [
            e for e in (old.json()["manifests"] if old.ok else ()) if e["digest"] != entry["digest"]
        ]
        repository.put(
            tag, {"schemaVersion": 2, "mediaType": _INDEX, "manifests": [*others, entry]}
        )
    return str(entry["digest"])


def _described(kind: str, data: bytes) -> dict[str, Any]:
    digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
    return {"mediaType": kind, "digest": digest, "size": len(data)}


class _Repository:
    """It logs in as the Docker client would, and speaks plain HTTP only on loopback."""

    def __init__(self, session: requests.Session, reference: str) -> None:
        self._registry, _, self._name = full_name(reference.rpartition(":")[0]).partition("/")
        host = f"registry-1.{self._registry}" if self._registry == "docker.io" else self._registry
        self._session, self._url = session, f"https://{host}/v2/{self._name}/"
        session.headers["User-Agent"] = AGENT
        if _is_loopback(urlsplit(self._url).hostname or ""):
            session.trust_env = False
            try:
                session.get(f"https://{host}/v2/", timeout=_TIMEOUT_SECONDS)
            except requests.ConnectionError:
                self._url = self._url.replace("https:", "http:", 1)

    def ask(
        self, method: str, path: str, *, may_lack: bool = False, **options: Any
    ) -> requests.Response:
        request = (method, urljoin(self._url, path))
        reply = self._session.request(*request, timeout=_TIMEOUT_SECONDS, **options)
        if reply.status_code == 401:
            self._log_in(reply.headers["WWW-Authenticate"])
            reply = self._session.request(*request, timeout=_TIMEOUT_SECONDS, **options)
        if not (may_lack and reply.status_code == 404):
            reply.raise_for_status()
        return reply

    def upload(self, kind: str, data: bytes) -> dict[str, Any]:
        described, place = (
            _described(kind, data),
            self.ask("POST", "blobs/uploads/").headers["Location"],
        )
        binary = {"Content-Type": "application/octet-stream"}
        self.ask("PUT", place, params={"digest": described["digest"]}, data=data, headers=binary)
        return described

    def put(self, name: str, content: Mapping[str, Any]) -> requests.Response:
        typed = {"Content-Type": content["mediaType"]}
        return self.ask(
            "PUT", f"manifests/{name}", data=json.dumps(content).encode(), headers=typed
        )

    def _log_in(self, challenge: str) -> None:
        import docker.auth  # It takes a while to import, and most commands do not need it.

        stored = docker.auth.load_config().resolve_authconfig(self._registry) or {}
        login = {key.lower(): value for key, value in stored.items()}
        user = (login["username"], login["password"]) if login.get("password") else None
        scheme, _, rest = challenge.partition(" ")
        if scheme.lower() == "basic":
            self._session.auth = user
            return
        fields = parse_keqv_list(parse_http_list(rest))
        asked = {"service": fields.get("service"), "scope": f"repository:{self._name}:pull,push"}
        reply = self._session.get(
            str(fields["realm"]), params=asked, auth=user, timeout=_TIMEOUT_SECONDS
        )
        reply.raise_for_status()
        token = reply.json().get("token") or reply.json()["access_token"]
        self._session.headers["Authorization"] = f"Bearer {token}"


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
