"""Every setting, read from SWARMSIFT_* environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SWARMSIFT_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("swarmsift"))
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    max_upload_bytes: int = Field(2 * 1024**3, gt=0)
    lease_s: float = Field(10, ge=2)
    log_level: str = "INFO"
