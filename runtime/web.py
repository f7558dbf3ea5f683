"""The one way to make an HTTP client: which proxy it uses, and whose certificates it trusts."""

import ipaddress
import ssl
from urllib.request import getproxies, proxy_bypass

import httpx

from ato.corpus.errors import AtoError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def client_for(url: str, timeout: float) -> httpx.Client:
    """A client for paths under `url`. It trusts the system's certificate authorities and those in SSL_CERT_FILE."""
    try:
        authorities = httpx.create_ssl_context()
    except OSError as error:
        raise AtoError(f"Cannot read SSL_CERT_FILE ({error.strerror}). Set it to a PEM file, or unset it.") from None
    authorities.load_default_certs()
    variable, proxy = _proxy(httpx.URL(url))
    # `label-studio start` answers in small pieces, which on a connection in use wait 40 ms for our acknowledgement.
    kept_open = httpx.Limits(max_keepalive_connections=0 if is_loopback(httpx.URL(url).host) else 20)
    try:
        return httpx.Client(
            base_url=url, timeout=timeout, verify=authorities, proxy=proxy, limits=kept_open, trust_env=False
        )
    except (ValueError, httpx.InvalidURL):
        raise AtoError(
            f"Cannot use the proxy in {variable}. Set it to an http://, https:// or socks5:// address, or unset it."
        ) from None


def proxy_variable(url: str) -> str | None:
    """The variable whose proxy carries requests to `url`, if any does."""
    return _proxy(httpx.URL(url))[0]


def certificate_fault(error: BaseException | None) -> str | None:
    """Why the server's certificate was refused, if that is what lies behind the error."""
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return None if error is None else error.verify_message.rstrip(".")


def _proxy(url: httpx.URL) -> tuple[str, str] | tuple[None, None]:
    """Loopback is never proxied: the proxy would read the key, and then call its own machine."""
    proxies = getproxies()
    scheme = next((scheme for scheme in (url.scheme, "all") if proxies.get(scheme)), None)
    if scheme is None or is_loopback(url.host) or url.host == "0.0.0.0" or proxy_bypass(url.netloc.decode()):
        return None, None
    return f"{scheme.upper()}_PROXY", proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
