"""Sending tasks so that each arrives once, whatever becomes of a request and whoever else is importing.

An importer gets a ticket, revokes every other, and only then makes sure of what the project lacks. From then on that
can be added by itself alone, or by someone who has revoked its ticket first. No task is ever deleted.
"""

import json
import logging
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.runtime import progress, settings
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import TooLarge, UncertainWrite
from ato.studio.api.importing import Ticket, import_tasks, issue_ticket, read_tickets, revoke_ticket
from ato.studio.meta import TaskMeta
from ato.studio.texts import task_text

log = logging.getLogger(__name__)

REQUEST_TASKS = 5000
REQUEST_BYTES = 10_000_000
SMALL_REQUEST_BYTES = 100_000
# Revoking a ticket rewrites its tasks, and SQLite is locked meanwhile: under a second for this many.
TICKET_TASKS = 50_000
PATIENCE_SECONDS = 30.0


class Uploader:
    """Keeps what it has learnt of the server from one turn to the next. Use it under the project's import lock.

    Attributes:
        is_whole: Every task that was sent is known to have kept its annotations and predictions.
    """

    def __init__(self, studio: Studio, project: Project) -> None:
        self._studio, self._project = studio, project
        self._home = fingerprint((socket.gethostname(), settings.home()))
        self._most_bytes, self._patience = REQUEST_BYTES, PATIENCE_SECONDS
        self._ticket: Ticket
        self.is_whole = True

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Check the project and send to it inside this. After an `UncertainWrite`, do both again in a new turn."""
        self._take_turn()
        try:
            yield
        except BaseException:
            # The next import revokes a ticket that is left.
            if self._studio.probe() is None:
                revoke_ticket(self._studio, self._project, self._ticket)
            raise
        revoke_ticket(self._studio, self._project, self._ticket)

    def send(self, tasks: Sequence[Json]) -> Iterator[list[int]]:
        """Gives the ids of the tasks in each request that is stored."""
        sent, renewed, most = 0, 0, REQUEST_TASKS
        while sent < len(tasks):
            if sent - renewed >= TICKET_TASKS:
                self._renew_ticket()
                renewed = sent
            request, size = _first_request(tasks[sent : sent + most + 1], most, self._most_bytes)
            # Measuring far more tasks than can fit would take longer than sending them.
            most = min(REQUEST_TASKS, 1 + 2 * len(request) * self._most_bytes // size)
            try:
                ids, is_whole = import_tasks(self._studio, self._project, request, self._ticket)
            except TooLarge as error:
                if len(request) == 1:
                    start = quoted(task_text(self._project.config, request[0]))
                    raise AtoError(f"The row {start} cannot be sent. {error} Then run this again.") from None
                self._most_bytes = size // 2
            except UncertainWrite:
                self.is_whole = False
                # A proxy may cut off what is too large or too slow for it, and would do so every time.
                self._most_bytes = min(self._most_bytes, max(size // 2, SMALL_REQUEST_BYTES))
                raise
            else:
                sent += len(request)
                self.is_whole &= is_whole
                yield ids

    def _take_turn(self) -> None:
        while True:
            abandoned = self._wait_for_others()
            self._ticket = issue_ticket(self._studio, self._project, self._home)
            others = self._other_tickets()
            # Of two that start together, the later one steps back.
            if not any(other.home != self._home and other < self._ticket for other in others - abandoned):
                break
            revoke_ticket(self._studio, self._project, self._ticket)
        while others:
            for other in others:
                revoke_ticket(self._studio, self._project, other)
            others = self._other_tickets()

    def _other_tickets(self) -> set[Ticket]:
        return read_tickets(self._studio, self._project) - {self._ticket}

    def _wait_for_others(self) -> set[Ticket]:
        """Gives the tickets of importers that seem to have died. This home's have, or they would hold the lock."""
        if not (tickets := self._tickets_of_other_homes()):
            return tickets
        log.info("Another machine is importing into this project. Waiting for it, then adding what is missing.")
        with progress.step("Waiting for the other import"):
            seen, since = None, time.monotonic()
            while tickets := self._tickets_of_other_homes():
                if (state := (tickets, self._studio.count_tasks(self._project.id))) != seen:
                    seen, since = state, time.monotonic()
                elif time.monotonic() - since > self._patience:
                    # It may only be slow, and two slow ones must not go on cutting each other off.
                    self._patience *= 4
                    break
                time.sleep(1)
        return tickets

    def _tickets_of_other_homes(self) -> set[Ticket]:
        return {ticket for ticket in read_tickets(self._studio, self._project) if ticket.home != self._home}

    def _renew_ticket(self) -> None:
        old, self._ticket = self._ticket, issue_ticket(self._studio, self._project, self._home)
        if old not in self._other_tickets():
            raise UncertainWrite("Another import of this project took over. Run this again when it has ended.")
        revoke_ticket(self._studio, self._project, old)


def _first_request(tasks: Sequence[Json], most: int, most_bytes: int) -> tuple[Sequence[Json], int]:
    """Whole batches where they fit, so that what an interrupted import leaves is still a random sample."""
    count = min(len(tasks), most)
    while True:
        if count < len(tasks):
            cut_batch = TaskMeta.of(tasks[count]).batch
            count = next((end for end in range(count, 0, -1) if TaskMeta.of(tasks[end - 1]).batch != cut_batch), count)
        if (size := len(json.dumps(tasks[:count]))) <= most_bytes or count == 1:
            return tasks[:count], size
        count = max(count * most_bytes // size, 1)
