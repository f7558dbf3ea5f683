"""Settings that come from the environment."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The folder for models, caches and the local Label Studio. It holds users' text, so it is made private."""
    folder = Path(os.environ.get("ATO_HOME") or user_data_path("ato")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def redis_url() -> str | None:
    return os.environ.get("ATO_REDIS_URL") or None


def backend_url() -> str | None:
    return os.environ.get("ATO_BACKEND_URL") or None
