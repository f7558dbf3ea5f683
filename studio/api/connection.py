"""Requests to one Label Studio: the key, retries, and errors in the user's words."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import httpx
import tenacity
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.client_wrapper import SyncClientWrapper

from ato.corpus.errors import AtoError
from ato.runtime import web
from ato.runtime.json_types import Json

PATIENCE_SECONDS = 90
TIMEOUT_SECONDS = 300
CONNECT_SECONDS = 5
POST_ATTEMPTS = 3


class StudioError(AtoError):
    """Label Studio refused or failed. `status` is the HTTP status, or 0 where no answer came."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class UncertainWrite(StudioError):
    """A POST failed after it was sent, so it may have been applied. Read the server before sending it again."""


class TooLarge(StudioError):
    """The server, or a proxy before it, refused the request for its size and applied none of it. Send it in parts."""


class _Passing(StudioError):
    """A failure after which the same request is safe to repeat."""


class Upload(NamedTuple):
    """A body that is sent as a file, not as JSON."""

    name: str
    content: bytes


class Connection:
    """The key goes to `url` alone: paths are always relative to it, and redirects are not followed."""

    def __init__(self, url: str, api_key: str) -> None:
        self.url = url
        self._key = api_key
        if not (self._key.isascii() and self._key.isprintable()):
            raise self._wrong_key()
        try:
            self._http = web.client_for(self.url, timeout=30)
        except httpx.InvalidURL:
            raise AtoError("LABEL_STUDIO_URL is not an address. Set it like http://localhost:8080.") from None
        if self._http.base_url.scheme not in ("http", "https") or self._http.base_url.userinfo:
            raise AtoError("LABEL_STUDIO_URL needs a scheme and no password. Set it like http://localhost:8080.")
        self._signer: SyncClientWrapper | None = None
        self._has_answered = False

    @classmethod
    def settings(cls) -> tuple[str, str]:
        url, key = os.environ.get("LABEL_STUDIO_URL"), os.environ.get("LABEL_STUDIO_API_KEY")
        if not url:
            raise AtoError("LABEL_STUDIO_URL is not set. Set it to your Label Studio, like http://localhost:8080.")
        if not key:
            raise AtoError("LABEL_STUDIO_API_KEY is not set. Copy a token from Account & Settings in Label Studio.")
        return url.strip().rstrip("/"), key.strip()

    def get(self, path: str, **params: Any) -> Any:
        return self.request("GET", path, params=params)

    def post(self, path: str, body: Any, **params: Any) -> Any:
        return self.request("POST", path, body, params)

    def post_until_answered(self, path: str, body: Any, is_stored: Callable[[], Any] = bool, **params: Any) -> Any:
        """Send it again after an unclear answer, unless `is_stored` finds what it was to make, and gives that."""
        for _ in range(POST_ATTEMPTS - 1):
            with suppress(UncertainWrite):
                return self.post(path, body, **params)
            if found := is_stored():
                return found
        return self.post(path, body, **params)

    def patch(self, path: str, body: Any) -> Any:
        return self.request("PATCH", path, body)

    def delete(self, path: str) -> None:
        """What is gone already is no fault: a try that seemed to fail may have deleted it."""
        try:
            self.request("DELETE", path)
        except StudioError as error:
            if error.status != 404:
                raise

    def request(self, method: str, path: str, body: Any = None, params: Json | None = None) -> Any:
        """The JSON of the answer. Passing faults are waited out, but a server that was never up fails at once."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, _Passing) and (self._has_answered or error.status > 0)
            ),
            wait=tenacity.wait_exponential(multiplier=0.2, max=5) + tenacity.wait_random(0, 0.2),
            stop=tenacity.stop_after_delay(PATIENCE_SECONDS if self._has_answered else 3),
            reraise=True,
        )
        return retrying(self.attempt, method, path, body, params)

    def attempt(
        self,
        method: str,
        path: str,
        body: Any = None,
        params: Json | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Any:
        interrupted = UncertainWrite if method == "POST" else _Passing
        kind, content = _encoded(body)
        limits = httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        for _ in range(2):
            headers = {"Content-Type": kind, "Authorization": self._authorisation()}
            try:
                response = self._http.request(
                    method, path, content=content, params=params or None, headers=headers, timeout=limits
                )
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                raise self._unreachable(error) from None
            except httpx.RequestError as error:
                raise interrupted(f"Label Studio at {self.url} broke off ({error!r}). Run this again.") from None
            if response.status_code != 401:
                return self._read(response, interrupted)
            # An access token can expire on its way, or by the server's clock alone: buy another, once.
            self._signer = None
        raise self._wrong_key()

    def _authorisation(self) -> str:
        try:
            if self._signer is None:
                self._signer = SyncClientWrapper(api_key=self._key, base_url=f"{self.url}/", httpx_client=self._http)
            return self._signer.get_headers()["Authorization"]
        except ApiError as error:
            if error.status_code in (400, 401, 403):
                raise self._wrong_key() from None
            raise _Passing(f"Label Studio at {self.url} could not renew the token. Check its log.", 500) from None
        except (httpx.RequestError, json.JSONDecodeError) as error:
            raise self._unreachable(error) from None

    def _read(self, response: httpx.Response, interrupted: type[StudioError]) -> Any:
        status = response.status_code
        try:
            answer = response.json() if response.content else None
        except ValueError:
            answer = None
        if response.is_success and (answer is not None or status == 204):
            self._has_answered = True
            return answer
        if status == 413:
            raise TooLarge(
                f"{self.url} refuses a request of {len(response.request.content):,} bytes as too large. "
                "Raise the limit of the proxy in front of Label Studio (in nginx, client_max_body_size).",
                status,
            )
        if status == 407:
            raise self._unreachable(httpx.ProxyError("it wants a user name and a password"))
        if status == 429:
            raise _Passing(f"Label Studio at {self.url} is limiting requests. Run this again later.", status)
        if status >= 500:
            detail = _detail(answer)
            raise interrupted(f"Label Studio answered {status} ({detail}). Check its log and run this again.", status)
        if answer is None:
            raise StudioError(f"{self.url} does not answer like Label Studio (HTTP {status}). Check LABEL_STUDIO_URL.")
        raise StudioError(f"Label Studio refused: {_detail(answer)}", status)

    def _unreachable(self, error: Exception) -> StudioError:
        if fault := web.certificate_fault(error):
            return StudioError(
                f"The certificate of {self.url} is not trusted ({fault}). "
                "If your organisation signed it, set SSL_CERT_FILE to the PEM file of its certificate authority."
            )
        if variable := web.proxy_variable(self.url):
            return _Passing(
                f"Cannot reach Label Studio at {self.url} through the proxy in {variable} ({error}). "
                f"Check the proxy and LABEL_STUDIO_URL, or add {self._http.base_url.host} to NO_PROXY."
            )
        return _Passing(f"Cannot reach Label Studio at {self.url} ({error}). Start it, or correct LABEL_STUDIO_URL.")

    def _wrong_key(self) -> StudioError:
        return StudioError(
            f"Label Studio at {self.url} does not accept LABEL_STUDIO_API_KEY. "
            "Copy a new personal access token from its Account & Settings page.",
            401,
        )


def _encoded(body: Any) -> tuple[str, bytes | str | None]:
    if isinstance(body, Upload):
        form = httpx.Request("POST", "/", files={"file": body})
        return form.headers["Content-Type"], form.read()
    return "application/json", None if body is None else json.dumps(body, allow_nan=False)


def _detail(answer: Any) -> str:
    """The server's own reason, on one short line."""
    field = ""
    if isinstance(answer, dict):
        if isinstance(invalid := answer.get("validation_errors"), dict) and "title" in invalid:
            field, answer = "The title is not valid. ", {"detail": invalid["title"]}
        answer = answer.get("validation_errors") or answer.get("detail") or answer
    while isinstance(answer, dict | list) and answer:
        answer = next(iter(answer.values() if isinstance(answer, dict) else answer))
    return field + " ".join(str(answer or "no reason given").split())[:300]
