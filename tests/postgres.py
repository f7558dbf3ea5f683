"""A Label Studio on a PostgreSQL cluster of its own. Set ATO_TEST_POSTGRES to PostgreSQL's folder of programs."""

import atexit
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ato.studio.local.server import HOST, LocalStudio
from tests.ports import free_port

# PostgreSQL will not run as root.
OWNER = "nobody" if os.geteuid() == 0 else None


class PostgresStudio(LocalStudio):
    """The database starts empty, so the first start migrates it. It is deleted when this process ends."""

    def __init__(self, programs, folder, port, login, settings, python):
        self._programs, self._cluster, database_port = Path(programs), Path(tempfile.mkdtemp()), free_port()
        if OWNER:
            shutil.chown(self._cluster, OWNER)
        with tempfile.NamedTemporaryFile("w", dir=self._cluster) as password:
            print(login.password, file=password, flush=True)
            os.fchmod(password.fileno(), 0o644)
            self._run("initdb", "-U", "postgres", "-E", "UTF8", "--auth", "scram-sha-256", "--pwfile", password.name)
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h {HOST} -p {database_port} -k {self._cluster}")
        database = {"POSTGRE_HOST": HOST, "POSTGRE_PORT": str(database_port), "POSTGRE_PASSWORD": login.password}
        super().__init__(folder, port, login, {"DJANGO_DB": "postgresql", **database, **(settings or {})}, python)
        atexit.register(self._remove)

    def _remove(self):
        self.stop()
        self._run("pg_ctl", "stop", "-m", "fast")
        shutil.rmtree(self._cluster)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._cluster, user=OWNER, check=True, stdout=subprocess.DEVNULL)
