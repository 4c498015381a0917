"""`publish --push`, to a real registry that needs a login, with no Docker engine."""

import base64
import hashlib
import json
import os
import tarfile

import pytest
import requests

from rocsmith.formats.tars import Tar
from rocsmith.hashing import sha256
from rocsmith.packaging.images.oci import write_archive
from rocsmith.packaging.images.referrers import ARTIFACT_TYPES
from rocsmith.release.manifest import Manifest
from rocsmith.results.sections import Artifact
from tests.packaging import registries
from tests.packaging.registries import IDENTITY_TOKEN, PASSWORD, USER
from tests.support import rocsmith, tar

FORMATS = {"tiny-1.tar": "oci", "tiny.cdx.json": "sbom", "tiny.intoto.json": "provenance"}
ACCEPTED = "application/vnd.oci.image.manifest.v1+json,application/vnd.oci.image.index.v1+json"


@pytest.fixture
def release(tmp_path):
    """A release with a tiny image. Its folder has the marks that end a path for ORAS."""
    out = tmp_path / "dist: a@b"
    out.mkdir()
    layer = tmp_path / "layer.gz"
    layer.write_bytes(tar([("hello", b"hello")], mode="w:gz"))
    with (out / "tiny-1.tar").open("wb") as file, Tar(file, epoch=0) as archive:
        write_archive(archive, b'{"os": "linux"}', ["tiny:1"], [(sha256(layer), layer)])
    (out / "tiny.cdx.json").write_text('{"bomFormat": "CycloneDX"}')
    (out / "tiny.intoto.json").write_text('{"subject": []}')
    artifacts = [
        Artifact(
            path=name, format=kind, sha256=sha256(out / name), size=(out / name).stat().st_size
        )
        for name, kind in FORMATS.items()
    ]
    (out / "manifest.json").write_text(Manifest(artifacts=artifacts).text())
    return out


@pytest.fixture
def registry(services, checkers, tmp_path):
    login = registries.password_login(tmp_path)
    with registries.serving(services, checkers, tmp_path, auth=login) as address:
        yield address


@pytest.fixture
def push(release, tmp_path):
    """Pushes the release as a user with the given config.json, who has no Docker engine."""

    def push(name, config, **variables):
        (tmp_path / "home/.docker").mkdir(parents=True, exist_ok=True)
        (tmp_path / "home/.docker/config.json").write_text(json.dumps(config))
        env = {
            "DOCKER_CONFIG": tmp_path / "home/.docker",
            "DOCKER_HOST": f"unix://{tmp_path}/no-engine",
        }
        return rocsmith("publish", release, f"--push={name}", "--json", env=env | variables)

    return push


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def logged_in(address, password=PASSWORD):
    return {"auths": {address: {"auth": encoded(f"{USER}:{password}")}}}


def download(address, path):
    url = f"http://{address}/v2/team/rocm/{path}"
    with requests.Session() as session:
        session.trust_env = False
        reply = session.get(url, auth=(USER, PASSWORD), headers={"Accept": ACCEPTED}, timeout=30)
    reply.raise_for_status()
    return reply


def test_an_image_and_its_referrers_are_pushed_once(push, release, registry):
    ran = push(f"{registry}/team/rocm", logged_in(registry))
    assert ran.status == 0, ran.stderr
    (image,) = ran.json["images"]
    assert image["reference"] == f"{registry}/team/rocm:tiny-1"

    manifest = download(registry, "manifests/tiny-1")
    assert image["digest"] == f"sha256:{hashlib.sha256(manifest.content).hexdigest()}"
    with tarfile.open(release / "tiny-1.tar") as archive:
        for digest in (manifest.json()["config"]["digest"], manifest.json()["layers"][0]["digest"]):
            stored = archive.extractfile(f"blobs/{digest.replace(':', '/')}").read()
            assert download(registry, f"blobs/{digest}").content == stored
        assert (
            json.load(archive.extractfile("index.json"))["manifests"][0]["digest"]
            == image["digest"]
        )

    assert push(f"{registry}/team/rocm", logged_in(registry)).json == ran.json
    # This registry has no referrers API, so they are listed under a tag made of the digest.
    listed = download(registry, f"manifests/{image['digest'].replace(':', '-')}").json()[
        "manifests"
    ]
    assert [entry["digest"] for entry in listed] == image["referrers"]
    assert [entry["artifactType"] for entry in listed] == list(ARTIFACT_TYPES.values())
    for digest, name in zip(image["referrers"], ("tiny.cdx.json", "tiny.intoto.json"), strict=True):
        referrer = download(registry, f"manifests/{digest}").json()
        assert referrer["subject"]["digest"] == image["digest"]
        attached = download(registry, f"blobs/{referrer['layers'][0]['digest']}")
        assert attached.content == (release / name).read_bytes()


@pytest.mark.parametrize(
    ("auth", "cause"),
    [
        (f"{USER}:wrong-secret", "did not accept your login"),
        ("wrong-secret", "base64(username:password)"),
    ],
    ids=["wrong", "malformed"],
)
def test_a_bad_login_is_named_as_the_cause_and_never_shown(push, registry, auth, cause):
    ran = push(f"{registry}/team/rocm", {"auths": {registry: {"auth": encoded(auth)}}})
    assert ran.status == 3
    assert cause in ran.json["error"]["message"]
    assert f"`docker login {registry}`" in ran.json["error"]["fix"]
    assert "wrong-secret" not in ran.stdout + ran.stderr
    assert encoded(auth) not in ran.stdout + ran.stderr


@pytest.mark.matrix
def test_a_push_with_no_login_asks_for_one(push, registry):
    ran = push(f"{registry}/team/rocm", {})
    assert ran.status == 3
    assert "you have none" in ran.stderr


@pytest.mark.matrix
def test_the_login_in_the_home_folder_is_used(push, registry, services, tmp_path):
    # Docker also takes a key that is a URL.
    config = logged_in(f"http://{registry}/v1/")
    places = {"HOME": tmp_path / "home", "ROCSMITH_HOME": services.cache.home}
    ran = push(f"{registry}/team/rocm:own-tag", config, DOCKER_CONFIG="", **places)
    assert ran.status == 0, ran.stderr
    assert "own-tag" in download(registry, "tags/list").json()["tags"]


@pytest.mark.matrix
@pytest.mark.parametrize("key", ["credsStore", "credHelpers"])
def test_a_credential_helper_on_the_path_gives_the_login(push, registry, tmp_path, key):
    helper = tmp_path / "bin/docker-credential-mine"
    helper.parent.mkdir()
    answer = json.dumps({"Username": USER, "Secret": PASSWORD})
    helper.write_text(f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {registry}' ] && echo '{answer}'\n")
    helper.chmod(0o755)
    config = {key: "mine" if key == "credsStore" else {registry: "mine"}}
    ran = push(f"{registry}/team/rocm", config, PATH=f"{helper.parent}:{os.environ['PATH']}")
    assert ran.status == 0, ran.stderr


@pytest.mark.matrix
def test_an_identity_token_is_exchanged_for_access(push, release, services, checkers, tmp_path):
    with (
        registries.token_login(tmp_path) as login,
        registries.serving(services, checkers, tmp_path, auth=login) as address,
    ):

        def push_with(token):
            stored = {"auth": encoded(f"{USER}:"), "identitytoken": token}
            return push(f"{address}/team/rocm", {"auths": {address: stored}})

        refused = push_with("wrong-secret")
        accepted = push_with(IDENTITY_TOKEN)
    assert refused.status == 3
    assert "wrong-secret" not in refused.stdout + refused.stderr
    assert accepted.status == 0, accepted.stderr
    (image,) = accepted.json["images"]
    assert len(image["referrers"]) == len(ARTIFACT_TYPES)
    stored = {path.read_bytes() for path in (tmp_path / "data").rglob("blobs/**/data")}
    assert (release / "tiny.cdx.json").read_bytes() in stored


@pytest.mark.matrix
def test_tls_needs_a_certificate_that_the_host_trusts(push, services, checkers, tmp_path):
    login, tls = registries.password_login(tmp_path), registries.certificate(tmp_path)
    with registries.serving(services, checkers, tmp_path, auth=login, tls=tls) as address:
        untrusted = push(f"{address}/team/rocm", logged_in(address))
        trusted = push(f"{address}/team/rocm", logged_in(address), SSL_CERT_FILE=tls["certificate"])
    assert untrusted.status == 3
    assert "unknown authority" in untrusted.stderr
    assert trusted.status == 0, trusted.stderr


@pytest.mark.matrix
def test_another_host_is_asked_for_through_the_proxy_and_with_tls(push, services, server):
    asked = []

    def refuse(handler):
        asked.append(handler.path)
        handler.send_error(403)

    server.RequestHandlerClass.do_CONNECT = refuse
    proxy = server.url.replace("//", "//me:proxy-secret@")
    variables = {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
    services.roots.command("oras", "oras")  # Download it first, without this proxy.
    ran = push("registry.invalid/team/rocm", {}, **variables)
    assert ran.status == 3
    assert set(asked) == {"registry.invalid:443"}
    assert "proxy-secret" not in ran.stdout + ran.stderr
