"""`ato up` as a process, in a home whose database is migrated already, which saves the first start's minute."""

import json
import re
import signal
from dataclasses import asdict

from ato.studio.api.client import Studio
from tests.ports import free_port
from tests.servers import migrated_studio, until


def started(process, times=1):
    """What `ato up` printed, once it has come up this many times."""
    until(lambda: process.output().count("Ctrl-C") == times or process.process.poll() is not None, seconds=280)
    assert process.process.poll() is None, process.output()
    return dict(re.findall(r"(Open|Email|Password|Invite|Commands):? +(?:source )?(\S+)", process.output()))


def interrupt(process):
    process.process.send_signal(signal.SIGINT)
    return process.process.wait(60)


def prepare_home(home):
    """Gives the credentials, and a client for the server that is to start."""
    kept = {"login": asdict(migrated_studio(home / "up" / "label-studio")), "secret": "a-secret"}
    kept |= {"format": 1, "port": free_port(), "backend_port": free_port()}
    (home / "up" / "credentials.json").write_text(json.dumps(kept))
    return kept, Studio(f"http://127.0.0.1:{kept['port']}", kept["login"]["api_key"])


def files_holding(word, folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]
