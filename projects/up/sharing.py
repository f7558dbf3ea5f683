"""The addresses at which colleagues reach `ato up --host`."""

import socket
from ipaddress import ip_address

from ato.corpus.errors import AtoError, import_extra
from ato.corpus.tables.names import quoted
from ato.studio.local.server import EVERYWHERE, HOST

NO_TLS = (
    "There is no TLS: passwords and texts cross the network unencrypted. Use this only on a network that you trust."
)


def checked_host(host: str | None) -> str | None:
    """The address to listen on beside loopback, if `host` is more than that."""
    if host is None:
        return None
    try:
        address = socket.gethostbyname(host.strip() or "-")
        socket.create_server((address, 0)).close()
    except (OSError, UnicodeError):
        fault = "is not an IPv4 address or a name of this computer"
    else:
        if not ip_address(address).is_loopback:
            return address
        if host.strip() in (HOST, "localhost"):
            return None
        fault = f"stands for {address}, which no other computer can reach"
    choices = " or ".join([f"{EVERYWHERE} for all its networks", *addresses(EVERYWHERE)])
    raise AtoError(f"{quoted(host)} {fault}. Give --host {choices}.")


def addresses(host: str) -> list[str]:
    """Those of this computer that a server on `host` answers at, without loopback."""
    if host != EVERYWHERE:
        return [host]
    psutil = import_extra("psutil", "studio")
    working = [name for name, state in psutil.net_if_stats().items() if state.isup]
    found = (each for name, its in psutil.net_if_addrs().items() if name in working for each in its)
    return [each.address for each in found if each.family == socket.AF_INET and not each.address.startswith("127.")]
