"""Who may call: API keys, or without them, only this machine's own programs and pages."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from swarmsift.settings import Settings, split_api_key

KEYLESS_OWNER = "local"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _is_own_name(host: str, settings: Settings) -> bool:
    """Guards against DNS rebinding: another site can point its own name here, but not an address or localhost."""
    name = re.sub(r":\d*$", "", host).lower()
    try:
        return bool(ipaddress.ip_address(name.strip("[]")))
    except ValueError:
        return name == "localhost" or name in map(str.lower, settings.allowed_hosts)


def _refuse_other_sites(headers: Headers, method: str, settings: Settings) -> None:
    host = headers.get("host", "localhost")
    if not _is_own_name(host, settings):
        raise HTTPException(403, "Host: without API keys, this name must be listed in SWARMSIFT_ALLOWED_HOSTS.")
    follows_a_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    from_other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    from_other_origin = headers.get("origin") not in (None, f"http://{host}", f"https://{host}")
    if from_other_origin or (from_other_site and not follows_a_link):
        raise HTTPException(403, "Origin: without API keys, pages from other sites may not call this service.")


class Access:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys = [(owner, _digest(key)) for owner, key in map(split_api_key, settings.api_keys or [])]

    def owner(self, headers: Headers, method: str, path: str) -> str | None:
        """Return who is calling, or refuse them. Routes outside /v1 hold nobody's data, so there it may be None."""
        if not self._keys:
            _refuse_other_sites(headers, method, self._settings)
            return KEYLESS_OWNER
        scheme, _, key = headers.get("authorization", "").partition(" ")
        offered = _digest(key.strip() if scheme.lower() == "bearer" else "")
        owners = [owner for owner, known in self._keys if hmac.compare_digest(known, offered)]
        if not owners and path.startswith("/v1"):
            raise HTTPException(401, "Authorization: send a valid API key, as 'Authorization: Bearer KEY'.")
        return owners[0] if owners else None
