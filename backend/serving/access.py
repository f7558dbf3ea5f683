"""Who may call the backend: whoever has the secret or, where none is set, programs on this machine."""

import base64
import hmac
import os
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from ato.corpus.errors import AtoError
from ato.runtime.web import is_loopback

USER = "ato"
PROJECT_HEADER = "X-Ato-Project"
SET_A_SECRET = "Set ATO_SECRET to a long random value, for the backend and for `ato connect`."


class Refusal(NamedTuple):
    status: int
    message: str
    headers: dict[str, str]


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
    """Refuse to listen beyond this machine without a secret."""
    if not is_loopback(host) and secret() is None:
        raise AtoError(
            f"Listening on {host or 'every address'} would let other machines read predictions. {SET_A_SECRET}"
        )


def refusal(headers: Mapping[str, str], caller: str, password: str | None) -> Refusal | None:
    """Why a request from the address `caller` gets no answer, if it does not."""
    if password is not None and not admits(headers.get("authorization", ""), password):
        message = "The secret is missing or wrong. Run `ato connect` with ATO_SECRET set."
        return Refusal(401, message, {"WWW-Authenticate": 'Basic realm="ato"'})
    # Any web page can make a browser on this machine post to loopback; Label Studio names no origin.
    if "origin" in headers:
        return Refusal(403, "Web pages may not call this backend.", {})
    # A page can also point its own host name at loopback, and a proxy can pass strangers on.
    if password is None and not (is_loopback(caller) and is_loopback(_host_name(headers.get("host", "")))):
        return Refusal(403, f"Without a secret this backend answers only as localhost. {SET_A_SECRET}", {})
    return None


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
