"""Every setting, read from SWARMSIFT_* environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Limits(BaseModel):
    """On one file."""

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
    lease_s: float = Field(10, ge=2)
    log_level: str = "INFO"
