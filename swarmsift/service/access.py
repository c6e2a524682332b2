"""Who may call: API keys, or without them, only this machine's own programs and pages."""

import hashlib
import hmac
import ipaddress
import re
from urllib.parse import urlsplit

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
        public_name = settings.public_url.host if settings.public_url else None
        return name in ("localhost", public_name, *map(str.lower, settings.allowed_hosts))


def _own_origins(host: str, settings: Settings) -> list[str]:
    origins = [f"http://{host}", f"https://{host}"]
    if settings.public_url:
        public = urlsplit(str(settings.public_url))
        origins.append(f"{public.scheme}://{public.netloc}")
    return origins


def _is_from_other_site(headers: Headers, method: str, own_origins: list[str]) -> bool:
    site = headers.get("sec-fetch-site")
    # This holds even if a proxy has replaced Host. Browsers say it only to HTTPS and loopback addresses, and a
    # rebound name is neither.
    if site == "same-origin":
        return False
    if headers.get("origin") not in (None, *own_origins):
        return True
    follows_a_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return site in ("cross-site", "same-site") and not follows_a_link


def _refuse_other_sites(headers: Headers, method: str, settings: Settings) -> None:
    host = headers.get("host", "localhost")
    if not _is_own_name(host, settings):
        raise HTTPException(403, "Host: without API keys, this name must be listed in SWARMSIFT_ALLOWED_HOSTS.")
    if _is_from_other_site(headers, method, _own_origins(host, settings)):
        raise HTTPException(
            403,
            "Origin: without API keys, pages from other sites may not call this service. "
            "Behind a proxy, set SWARMSIFT_PUBLIC_URL.",
        )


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
