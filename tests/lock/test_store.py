import base64
import hashlib
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rocsmith import progress
from rocsmith.errors import MachineError, UsageError
from rocsmith.lock.addresses import origin
from rocsmith.lock.mirrors import Mirrors, host_mirrors
from rocsmith.lock.model import File, Index
from rocsmith.lock.store import ATTEMPTS, Store
from rocsmith.spec.stack import Suite

CONTENT = b"a package\n" * 1000
PATH = "/debian/pool/a.deb"


def pinned(name, content):
    digest = hashlib.sha256(content).hexdigest()
    return File(suite="sid", path=f"pool/{name}", size=len(content), sha256=digest)


FILE = pinned("a.deb", CONTENT)
INDEXES = {"sid": Index(date="2026-10-30T08:08:01Z", settings=Suite(), release=FILE, packages=FILE)}


def publish(server, path, content=CONTENT):
    (server.folder / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
    (server.folder / path.lstrip("/")).write_bytes(content)


def answering(body):
    def fault(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", str(max(len(body), len(CONTENT))))
        handler.end_headers()
        handler.wfile.write(body)

    return fault


FAULTS = {
    "busy": lambda handler: handler.send_error(503),
    "truncated": answering(CONTENT[:100]),
    "corrupt": answering(CONTENT.upper()),
    "stalled": lambda _: time.sleep(1.5),
}


@pytest.fixture
def store(server, tmp_path):
    mirrors = Mirrors(f"{server.url}/debian", f"{server.url}/snapshot")
    return Store(tmp_path / "store", mirrors, stall_seconds=1, pause_seconds=0)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried_and_progress_stays_true(server, store, fault):
    publish(server, PATH)
    server.faults[PATH] = [FAULTS[fault]]
    counts = []

    @contextmanager
    def listener(_title, total):
        yield counts.append
        assert sum(counts) == total == len(CONTENT)

    with progress.listening(SimpleNamespace(step=listener)):
        store.fetch([FILE], INDEXES)
    assert store.path(FILE).read_bytes() == CONTENT
    assert server.requests[PATH] == 2


def test_a_file_with_the_wrong_hash_never_enters_the_store(server, store):
    publish(server, PATH, CONTENT.upper())
    with pytest.raises(MachineError, match=f"but the lock has {FILE.sha256}"):
        store.fetch([FILE], INDEXES)
    assert server.requests[PATH] == ATTEMPTS
    assert not list(store.folder.iterdir())


def test_a_file_that_has_left_the_mirror_comes_from_the_snapshot_of_the_locks_date(server, store):
    publish(server, "/snapshot/20261030T110801Z/pool/a.deb")
    store.fetch([FILE], INDEXES)
    assert store.path(FILE).read_bytes() == CONTENT
    assert server.requests[PATH] == 1


def test_a_host_with_no_debian_mirror_uses_the_snapshot(server, store, tmp_path, monkeypatch):
    publish(server, "/snapshot/20261030T110801Z/pool/a.deb")
    monkeypatch.setenv("ROCSMITH_SNAPSHOT", f"{server.url}/snapshot")
    replace(store, mirrors=Mirrors.choose(None, apt=tmp_path)).fetch([FILE], INDEXES)
    assert list(server.requests) == ["/snapshot/20261030T110801Z/pool/a.deb"]


def test_downloads_run_side_by_side(server, store):
    files = [pinned(f"{n}.deb", bytes([n])) for n in range(3)]
    together = threading.Barrier(len(files), timeout=20)
    for n, file in enumerate(files):
        publish(server, f"/debian/{file.path}", bytes([n]))
        server.faults[f"/debian/{file.path}"] = [lambda _: together.wait() >= 0]
    replace(store, stall_seconds=30).fetch(files, INDEXES)
    assert set(server.requests.values()) == {1}


def test_a_damaged_entry_is_replaced_or_named(server, store):
    publish(server, PATH)
    store.folder.mkdir()
    store.path(FILE).write_bytes(b"rot")
    with pytest.raises(MachineError, match="damaged in the store"):
        replace(store, offline=True).verified(FILE, None)
    assert not server.requests
    assert store.verified(FILE, None).read_bytes() == CONTENT


@pytest.mark.parametrize(
    "address",
    [
        "http://me:secret@{}",
        "http://me:secret/secret@{}/debian",
        "http://me:secret#secret@{}",
        "http://me:12/secret@{}",
        "http://me:secret?[secret]@secret@{}",
        "http://secret@{}",
        "http://{}/secret/debian",
        "http://{}/debian?token=secret",
    ],
)
def test_an_error_shows_only_the_mirrors_scheme_and_host(server, store, address):
    mirrors = Mirrors.choose(address.format(server.url.removeprefix("http://")))
    server.faults["/debian?token=secret/pool/a.deb"] = [lambda handler: handler.send_error(404)]
    with pytest.raises(MachineError) as raised:
        replace(store, mirrors=mirrors).fetch([FILE], INDEXES)
    assert raised.value.message == f"Cannot download pool/a.deb:\n  {server.url}: HTTP 404"


def test_a_password_with_a_slash_reaches_the_mirror(server, store):
    publish(server, PATH)
    logins = []
    server.faults[PATH] = [lambda handler: not logins.append(handler.headers["Authorization"])]
    mirrors = Mirrors.choose(f"{server.url}/debian".replace("//", "//me:a/b#c@"))
    replace(store, mirrors=mirrors).fetch([FILE], INDEXES)
    assert logins == [f"Basic {base64.b64encode(b'me:a/b#c').decode()}"]


def test_a_server_that_echoes_the_request_does_not_show_the_mirrors_token(server, store):
    def echo(handler):
        handler.wfile.write(handler.raw_requestline)

    server.faults["/secret/pool/a.deb"] = [echo] * ATTEMPTS
    with pytest.raises(MachineError, match="BadStatusLine") as raised:
        replace(store, mirrors=Mirrors.choose(f"{server.url}/secret")).fetch([FILE], INDEXES)
    assert "secret" not in raised.value.message


@pytest.mark.parametrize("address", ["me:secret@host.invalid", "ftp://host.invalid/secret"])
def test_a_mirror_that_is_no_address_is_not_shown(address):
    with pytest.raises(UsageError, match="neither") as raised:
        Mirrors.choose(address)
    assert "secret" not in raised.value.message


def test_a_host_that_may_be_part_of_a_login_is_not_shown():
    assert origin("https://secret/secret@host.invalid/debian") == "https://..."


def test_the_hosts_debian_mirror_is_told_from_other_sources(tmp_path):
    (tmp_path / "sources.list.d").mkdir()
    (tmp_path / "mirrors").write_text("http://cloud.invalid/debian\tpriority:1\n")
    (tmp_path / "sources.list").write_text(
        "# deb http://old.invalid/debian trixie main\n"
        "deb http://other.invalid/ubuntu noble main\n"
        "deb [arch=amd64] http://vendor.invalid/linux/debian trixie stable\n"
        "deb [arch=amd64] http://first.invalid/debian/ trixie main contrib\n"
    )
    (tmp_path / "sources.list.d/debian.sources").write_text(
        "Types: deb\nURIs: http://s.invalid/debian\nSuites: trixie-security\nComponents: main\n\n"
        f"Types: deb\nURIs: mirror+file://{tmp_path}/mirrors\nSuites: trixie\nComponents: main\n"
    )
    expected = ["http://first.invalid/debian", "http://cloud.invalid/debian"]
    assert list(host_mirrors(tmp_path)) == expected
    assert Mirrors.choose("http://given.invalid/x/", tmp_path).mirror == "http://given.invalid/x"
    with pytest.raises(UsageError, match="neither"):
        Mirrors.choose("given.invalid", tmp_path)


@pytest.fixture
def careful(server):
    """Turn on keep-alive, and return handlers that serve or cut ranges and record requests."""
    handler, seen = server.RequestHandlerClass, []
    handler.protocol_version = "HTTP/1.1"

    def ranged(request):
        data = (server.folder / request.path[1:]).read_bytes()
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        end = len(data) if not seen.count("cut") else (start + len(data)) // 2
        seen.append((request.client_address, request.headers["User-Agent"], start))
        request.send_response(206 if start else 200)
        request.send_header("Content-Length", str(len(data) - start))
        request.end_headers()
        request.wfile.write(data[start:end])

    def cut(request):
        seen.append("cut")
        ranged(request)
        seen.remove("cut")
        request.close_connection = True

    return SimpleNamespace(seen=seen, ranged=ranged, cut=cut)


def test_a_cut_download_goes_on_where_it_stopped_even_in_a_later_run(server, store, careful):
    publish(server, PATH)
    server.faults[PATH] = [*[careful.cut] * (ATTEMPTS + 1), lambda request: request.send_error(404)]
    with pytest.raises(MachineError, match="HTTP 404"):
        store.fetch([FILE], INDEXES)
    server.faults[PATH] = [careful.ranged]
    replace(store).fetch([FILE], INDEXES)
    assert [start for *_, start in careful.seen] == [0, 5000, 7500, 8750, 9375, 9687]
    assert [path.read_bytes() for path in store.folder.iterdir()] == [CONTENT]


def test_one_connection_serves_several_files_and_names_rocsmith(server, store, careful):
    for name in "abc":
        publish(server, f"/debian/pool/{name}", name.encode())
        server.faults[f"/debian/pool/{name}"] = [careful.ranged]
        store.fetch([pinned(name, name.encode())], INDEXES)
    ((_, agent, _),) = set(careful.seen)
    assert agent.startswith("rocsmith/")


def throttling(after):
    def fault(handler):
        handler.send_response(429)
        handler.send_header("Retry-After", after)
        handler.send_header("Content-Length", "0")
        handler.end_headers()

    return fault


def test_a_pause_that_is_asked_for_is_kept_and_is_no_failure(server, store):
    publish(server, PATH)
    asked = []
    past = "Wed, 21 Oct 2015 07:28:00 GMT"
    server.faults[PATH] = [throttling(past)] * ATTEMPTS + [
        throttling("1"),
        lambda _: not asked.append(time.monotonic()),
    ]
    started = time.monotonic()
    store.fetch([FILE], INDEXES)
    assert asked[0] - started >= 1


def test_little_is_asked_of_the_snapshot_at_once_and_the_user_hears_of_mirrors_once(server, store):
    files, notes, now, most = [pinned(f"{n}.deb", bytes([n])) for n in range(8)], [], [], []

    def slow(_):
        now.append(1)
        most.append(len(now))
        time.sleep(0.05)
        return now.pop()

    for n, file in enumerate(files):
        publish(server, path := f"/snapshot/20261030T110801Z/{file.path}", bytes([n]))
        server.faults[path] = [slow]
    listener = progress.Listener()
    listener.note = notes.append
    with progress.listening(listener):
        alone = replace(store, mirrors=replace(store.mirrors, mirror=None))
        alone.fetch(files[:6], INDEXES)
        alone.fetch(files[6:], INDEXES)
    assert max(most) == 2
    assert ["ROCSMITH_MIRROR" in note for note in notes] == [True]
