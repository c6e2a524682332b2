"""Who may call: API keys, or without them, only this machine's own programs and pages."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from swarmsift.settings import Settings

KEYLESS_OWNER = "local"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _is_own_name(host: str, settings: Settings) -> bool:
    """Another site can point its own name at this machine, but not an address or localhost."""
    name = re.sub(r":\d*$", "", host).lower()
    try:
        return bool(ipaddress.ip_address(name.strip("[]")))
    except ValueError:
        return name == "localhost" or name in map(str.lower, settings.allowed_hosts)


def _refuse_other_sites(headers: Headers, method: str, settings: Settings) -> None:
    host, origin = headers.get("host", "localhost"), headers.get("origin")
    if not _is_own_name(host, settings):
        raise HTTPException(403, "Host: without API keys, this name must be listed in SWARMSIFT_ALLOWED_HOSTS.")
    follows_a_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_a_link
    if foreign or origin not in (None, f"http://{host}", f"https://{host}"):
        raise HTTPException(403, "Origin: without API keys, pages from other sites may not call this service.")


class Access:
    def __init__(self, settings: Settings) -> None:
        pairs = (entry.get_secret_value().split(":", 1) for entry in settings.api_keys or [])
        self._settings, self._keys = settings, [(owner, _digest(key)) for owner, key in pairs]

    def owner(self, headers: Headers, method: str, path: str) -> str | None:
        """None on a route that holds nobody's data."""
        if not self._keys:
            _refuse_other_sites(headers, method, self._settings)
            return KEYLESS_OWNER
        scheme, _, key = headers.get("authorization", "").partition(" ")
        offered = _digest(key.strip() if scheme.lower() == "bearer" else "")
        owners = [owner for owner, known in self._keys if hmac.compare_digest(known, offered)]
        if not owners and path.startswith("/v1"):
            raise HTTPException(401, "Authorization: send a valid API key, as 'Authorization: Bearer KEY'.")
        return owners[0] if owners else None
