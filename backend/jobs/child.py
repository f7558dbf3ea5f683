"""The backend's training process. It reads project names from standard input, and ends when that closes."""

import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from ato.backend.jobs import refresh

# Most of a job is waiting for Label Studio, and one large project must not hold up the others.
PROJECTS_AT_ONCE = 4

if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ato").setLevel(logging.INFO)
    if hasattr(os, "nice"):
        os.nice(5)
    pool = ThreadPoolExecutor(PROJECTS_AT_ONCE)
    for line in sys.stdin:
        pool.submit(refresh.refresh, line.strip())
    os._exit(0)
