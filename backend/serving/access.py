"""The secret that Label Studio presents to the backend."""

import base64
import hmac
import ipaddress
import os

from ato.corpus.errors import AtoError

USER = "ato"
PROJECT_HEADER = "X-Ato-Project"


def secret() -> str | None:
    value = os.environ.get("ATO_SECRET", "").strip()
    if not (value.isascii() and value.isprintable()):
        raise AtoError("ATO_SECRET may hold only ASCII letters, digits and punctuation. Choose another.")
    return value or None


def authorisation(password: str) -> str:
    """The header that HTTP basic authentication sends."""
    return "Basic " + base64.b64encode(f"{USER}:{password}".encode()).decode()


def admits(header: str, password: str) -> bool:
    return hmac.compare_digest(header.encode(), authorisation(password).encode())


def check_host(host: str) -> None:
    """Only this machine may call a backend that has no secret."""
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    if not is_loopback and secret() is None:
        raise AtoError(
            f"Listening on {host or 'every address'} would let other machines read predictions. "
            "Set ATO_SECRET to a long random value, here and for `ato connect`."
        )
