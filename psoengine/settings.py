"""Settings, from `PSOENGINE_*` variables or from files of the same names in `PSOENGINE_SECRETS_DIR`."""

import os
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import Field, StringConstraints, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from psoengine.errors import InputError

PREFIX = "PSOENGINE_"
_Token = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]+$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("psoengine"))
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    url: str | None = None
    token: _Token | None = Field(None, repr=False)
    worker_token: _Token | None = Field(None, repr=False)
    lease_seconds: float = Field(30, ge=0.5, le=86_400)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def token_file(self) -> Path:
        return self.home / "token"

    @property
    def url_file(self) -> Path:
        """Where the last server that used this home wrote its address."""
        return self.home / "url"


def load_settings() -> Settings:
    try:
        settings = Settings(_secrets_dir=os.environ.get(f"{PREFIX}SECRETS_DIR") or None)
    except ValidationError as error:
        # The value is left out, since it may be a secret.
        first = error.errors()[0]
        raise InputError(first["msg"], f"{PREFIX}{first['loc'][0]}".upper()) from None
    settings.home = settings.home.expanduser().absolute()
    return settings
