"""Label Studio's own command, less the calls to the outside that no setting switches off."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpResponseNotFound
from label_studio import server

OWN_HOST_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def stay_local(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The server fetches tips from GitHub, and its pages load analytics and error reporting from other hosts."""

    def middleware(request: Any) -> Any:
        if request.path.startswith("/heidi-tips"):
            return HttpResponseNotFound("{}", content_type="application/json")
        response = respond(request)
        policies = [response.get("Content-Security-Policy"), OWN_HOST_ONLY]
        response["Content-Security-Policy"] = ", ".join(filter(None, policies))
        return response

    return middleware


def end_with_parent() -> None:
    """Standard input closes when the process that started this one ends, however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    sys.path.insert(0, server.LS_PATH)
    os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
    settings.MIDDLEWARE.insert(0, "__main__.stay_local")
    server.main()
