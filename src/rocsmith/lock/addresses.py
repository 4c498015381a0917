"""Handling URLs that may hold a secret, in their login or anywhere after their host."""

import re
from urllib.parse import quote

_PARTS = re.compile(r"(?s)(?P<scheme>[A-Za-z][\w+.-]*://)(?P<authority>[^/?#]*)(?P<rest>.*)")
_HOST = re.compile(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?")
_SURE_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+|\[[\da-fA-F:.]+\])(:\d+)?")


def with_login_quoted(url: str) -> str:
    """Percent-encode a URL's login, which users may paste with a raw "/", "#" or "?" in it."""
    scheme, login, place = _split(url)
    return f"{scheme}{quote(login, safe='%:', errors='replace')}@{place}" if login else url


def without_login(url: str) -> str:
    scheme, _, place = _split(url)
    return scheme + place


def origin(url: str) -> str:
    """Return only an address's scheme and host. A host that may be part of a login is left out."""
    if not (parts := _PARTS.fullmatch(without_login(url))):
        return f"{url.partition(':')[0]}:"
    is_host = _HOST.fullmatch(parts["authority"]) and "@" not in parts["rest"]
    return parts["scheme"] + (parts["authority"] if is_host else "...")


def _split(url: str) -> tuple[str, str, str]:
    """Return the scheme with its slashes, the login, and all that follows the login."""
    if not (parts := _PARTS.fullmatch(url)) or parts["scheme"].lower() == "file://":
        return "", "", url
    scheme, authority, rest = parts.groups()
    login, _, host = authority.rpartition("@")
    before_last_at = rest.rpartition("@")[0]
    is_cut_short = (":" in authority and not _SURE_HOST.fullmatch(host)) or re.search(
        "[?#]", before_last_at
    )
    if "@" in rest and is_cut_short:
        login, _, place = (authority + rest).rpartition("@")
        return scheme, login, place
    return scheme, login, host + rest
