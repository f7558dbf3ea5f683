"""Computers of a test's own: two network namespaces, joined by a cable and to nothing else."""

import ctypes
import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

IP = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")


def ip(*words):
    subprocess.run([IP or "ip", *words], check=True, capture_output=True)


class Computer:
    def __init__(self, address):
        self.name, self.address = f"ato-test-{secrets.token_hex(4)}", address

    @contextmanager
    def here(self):
        """The sockets, threads and processes that this thread makes meanwhile are this computer's."""
        with Path("/proc/thread-self/ns/net").open() as home, Path("/run/netns", self.name).open() as there:
            _enter(there)
            try:
                yield
            finally:
                _enter(home)


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
        raise OSError(ctypes.get_errno(), "setns")


@contextmanager
def two_computers():
    computers = Computer("10.77.0.1"), Computer("10.77.0.2")
    try:
        try:
            for computer in computers:
                ip("netns", "add", computer.name)
            ip(
                "-n",
                computers[0].name,
                "link",
                "add",
                "cable",
                "type",
                "veth",
                "peer",
                "cable",
                "netns",
                computers[1].name,
            )
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("Network namespaces need Linux, iproute2 and root.")
        for computer in computers:
            ip("-n", computer.name, "address", "add", f"{computer.address}/24", "dev", "cable")
            for link in ("lo", "cable"):
                ip("-n", computer.name, "link", "set", link, "up")
        yield computers
    finally:
        for computer in computers:
            with suppress(OSError, subprocess.CalledProcessError):
                ip("netns", "delete", computer.name)
