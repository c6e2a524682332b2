"""Every setting, read from SWARMSIFT_* environment variables."""

import base64
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    AnyHttpUrl,
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from swarmsift.errors import InvalidInput


def _split(text: Any) -> Any:
    return [part.strip() for part in text.split(",") if part.strip()] if isinstance(text, str) else text


_COMMA_SEPARATED = BeforeValidator(_split)
_SHORTEST_SECRET_BYTES = 24  # as Standard Webhooks specifies
CALLBACK_SECRET_PREFIX = "whsec_"


def split_api_key(entry: SecretStr) -> tuple[str, str]:
    """Split one `owner:key` entry of SWARMSIFT_API_KEYS."""
    owner, _, key = entry.get_secret_value().partition(":")
    return owner, key


def callback_key(secret: SecretStr | None) -> bytes:
    """Decode SWARMSIFT_CALLBACK_SECRET, whose padding is optional."""
    encoded = secret.get_secret_value().removeprefix(CALLBACK_SECRET_PREFIX) if secret else ""
    return base64.b64decode(encoded + "==")


def _path_prefix(url: AnyHttpUrl | None) -> str:
    return (url.path or "").rstrip("/") if url else ""


class Limits(BaseModel):
    """The limits on one uploaded file."""

    max_upload_bytes: int = Field(2 * 1024**3, gt=0)
    max_rows: int = Field(10_000_000, gt=0)
    max_columns: int = Field(200_000, gt=0)
    max_cells: int = Field(550_000_000, gt=0)
    max_categories: int = Field(1000, gt=0)


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="SWARMSIFT_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("swarmsift"))
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    api_keys: Annotated[list[SecretStr], NoDecode, _COMMA_SEPARATED] | None = None
    allow_unauthenticated: bool = False
    allowed_hosts: Annotated[list[str], NoDecode, _COMMA_SEPARATED] = []
    public_url: AnyHttpUrl | None = None
    client_timeout_s: float = Field(60, gt=0)
    callback_hosts: Annotated[list[str], NoDecode, _COMMA_SEPARATED] = []
    callback_secret: SecretStr | None = None
    callback_timeout_s: float = Field(10, gt=0)
    request_memory_bytes: int | None = Field(None, gt=0)
    request_time_limit_s: float = Field(600, gt=0)
    max_queued_jobs: int = Field(10_000, gt=0)
    retention_days: float | None = Field(None, gt=0)
    cores: int | None = Field(None, gt=0)
    memory_bytes: int | None = Field(None, gt=0)
    lease_s: float = Field(10, ge=2)
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"

    @property
    def path_prefix(self) -> str:
        """Where a proxy publishes the service, such as `/swarmsift`, or else empty."""
        return _path_prefix(self.public_url)

    @field_validator("public_url")
    @classmethod
    def _plain_address(cls, url: AnyHttpUrl | None) -> AnyHttpUrl | None:
        prefix = _path_prefix(url)
        if url and (url.username or url.query or url.fragment or not re.fullmatch(r"(/[\w.~-]+)*", prefix)):
            raise ValueError("give a scheme, a host and a plain path, such as https://example.org/swarmsift")
        if f"{prefix}/".startswith("/v1/") or prefix == "/web":
            raise ValueError(f"the service has routes of its own under {prefix}; choose another path")
        return url

    @field_validator("api_keys")
    @classmethod
    def _owner_and_key(cls, entries: list[SecretStr] | None) -> list[SecretStr] | None:
        """A mistake here must stop the service, not leave it open."""
        if entries is None:
            return None
        pairs = [split_api_key(entry) for entry in entries]
        all_complete = all(owner and key for owner, key in pairs)
        all_distinct = len({key for _, key in pairs}) == len(pairs)
        if not (pairs and all_complete and all_distinct):
            raise ValueError("give owner:key pairs, separated by commas, with no key twice")
        return entries

    @field_validator("callback_secret")
    @classmethod
    def _signs_callbacks(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if info.data.get("callback_hosts") and len(callback_key(secret)) < _SHORTEST_SECRET_BYTES:
            raise ValueError(
                f"callbacks need a secret of {_SHORTEST_SECRET_BYTES} bytes or more: whsec_$(openssl rand -base64 32)"
            )
        return secret


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput("invalid_setting", f"SWARMSIFT_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
