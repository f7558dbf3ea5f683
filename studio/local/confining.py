"""What keeps a server that colleagues can reach away from the network and the files around it. It runs in that process.

Label Studio gives every account every right, and has many ways to fetch an address or copy a file: backends, webhooks,
storages, imports, exports with their media. So the limits are on the process itself, whichever feature asks.
"""

import os
import sys
import sysconfig
import tempfile
import zoneinfo
from collections.abc import Callable
from importlib import import_module
from mimetypes import knownfiles
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.http import JsonResponse
from django.urls import Resolver404, resolve

NO_FETCHING = "While `ato up --host` shares this server, it reaches no other computer and none of this one's files."
ONLY_THE_ADMIN = "Only the admin of `ato up` may do this."
READING = ("GET", "HEAD", "OPTIONS")

_LIBRARY_FOLDERS = ("site-packages", "dist-packages", "lib-dynload")
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_WATCHED = frozenset({*_LOOKUPS, "socket.connect", "socket.sendto", "open"})


def confine(backend_url: str) -> None:
    """From now on, call the backend alone, and open only libraries, uploads and exports."""
    backend = urlsplit(backend_url).hostname, urlsplit(backend_url).port
    scratch = Path(settings.BASE_DATA_DIR, "scratch")
    scratch.mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    # Removing a folder opens what is in it by bare names, which are then taken to be here.
    os.chdir(scratch)
    libraries = [sysconfig.get_path("stdlib"), *(path for path in sys.path if path.endswith(_LIBRARY_FOLDERS))]
    own = Path(settings.BASE_DIR).parent, settings.MEDIA_ROOT, settings.EXPORT_DIR, scratch
    server_id = Path(import_module("core.utils.io").get_config_dir(), "user_id")
    paths = [*libraries, *own, server_id, *zoneinfo.TZPATH, *knownfiles, os.devnull, "/proc/self/cgroup"]
    allowed = tuple(_whole(each) for path in paths for each in (path, os.path.realpath(path)))

    def is_allowed(event: str, arguments: tuple[Any, ...]) -> bool:
        if event == "open":
            return isinstance(arguments[0], int) or _whole(arguments[0]).startswith(allowed)
        return arguments[0] == backend[0] if event in _LOOKUPS else arguments[1] == backend

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _WATCHED and not is_allowed(event, arguments):
            raise PermissionError(NO_FETCHING)

    sys.addaudithook(check)


def refuse_risky_requests(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Say at once what cannot work, and keep the backend's secret, which its webhook holds, from colleagues."""

    def middleware(request: Any) -> Any:
        reason = _reason_to_refuse(request)
        return JsonResponse({"detail": reason}, status=403) if reason else respond(request)

    return middleware


def _reason_to_refuse(request: Any) -> str | None:
    try:
        app = resolve(request.path_info).func.__module__.removeprefix("label_studio.").partition(".")[0]
    except Resolver404:
        return None
    is_write = request.method not in READING
    is_from_url = app == "data_import" and "urlencoded" in request.META.get("CONTENT_TYPE", "")
    if is_write and (app == "io_storages" or is_from_url):
        return NO_FETCHING
    if (app == "webhooks" or (is_write and app == "ml")) and not _is_admin(request):
        return ONLY_THE_ADMIN
    return None


def _is_admin(request: Any) -> bool:
    """A legacy token is not read until the view runs."""
    key = request.META.get("HTTP_AUTHORIZATION", "").removeprefix("Token ")
    admins_tokens = apps.get_model("authtoken.Token").objects.filter(user__is_superuser=True)
    return request.user.is_superuser or admins_tokens.filter(key=key).exists()


def _whole(path: Any) -> str:
    """With a closing separator, so that a folder's path starts only those of the things in it."""
    return os.path.normpath(Path(os.fsdecode(path)).absolute()) + os.sep
