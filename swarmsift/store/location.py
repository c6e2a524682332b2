"""Where the database is: at SWARMSIFT_DATABASE_URL, or else in a file in the data folder."""

from pathlib import Path

import sqlalchemy as sa

from swarmsift.errors import InvalidInput
from swarmsift.settings import Settings

_BACKENDS = ("postgres", "postgresql", "sqlite")
# It quotes nothing, since any part of a malformed URL may be the password.
_MALFORMED = (
    "SWARMSIFT_DATABASE_URL: give postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "and percent-encode special characters (@ is %40)."
)


def _private_file(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "swarmsift.db"
    if not path.exists():
        path.touch(mode=0o600)
    return path


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidInput("invalid_setting", _MALFORMED) from None
    # After a bare @, the rest of a password would pass for the host, and show in error messages.
    from_password_on = text.split(":", 2)[-1]
    has_bare_at = url.password is not None and from_password_on.count("@") > 1
    if has_bare_at or url.get_backend_name() not in _BACKENDS:
        raise InvalidInput("invalid_setting", _MALFORMED)
    return url


def database_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(_private_file(settings.data_dir)))
    return _parse(settings.database_url.get_secret_value())
