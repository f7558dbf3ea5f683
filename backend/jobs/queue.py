"""The RQ queues behind ATO_REDIS_URL. Jobs travel as JSON, and never hold a key: workers have their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer

from ato.corpus.errors import AtoError
from ato.runtime import settings

PROJECTS = "ato"
SIMULATIONS = "ato-simulate"


def connect(timeout: float | None = 30) -> Redis:
    """A connection that reports each failure at once, whichever release of redis-py it is."""
    url = settings.redis_url()
    if url is None:
        raise AtoError("ATO_REDIS_URL is not set. Set it like redis://localhost:6379/0.")
    try:
        connection = Redis.from_url(url, socket_connect_timeout=3, socket_timeout=timeout, retry=Retry(NoBackoff(), 0))
    except ValueError:
        raise AtoError("ATO_REDIS_URL is not a Redis address. Set it like redis://localhost:6379/0.") from None
    with reaching_redis():
        connection.ping()
    return connection


def open_queue(name: str, connection: Redis | None = None) -> Queue:
    return Queue(name, connection=connection or connect(), serializer=JSONSerializer, default_timeout=-1)


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise AtoError(f"Cannot use Redis ({error}) Start it, or correct ATO_REDIS_URL.") from None


def present(connection: Redis, prefix: str) -> list[str]:
    """Workers and running jobs each subscribe to a channel named for them, and Redis drops that when they die.

    RQ's own registers keep the dead for minutes.
    """
    channels: Any = connection.pubsub_channels(f"{prefix}*")
    return [channel.decode() for channel in channels]


def worker_prefix(connection: Redis) -> str:
    """Channels are shared by all of a server's databases, and queues are not."""
    return f"ato-worker-{connection.get_connection_kwargs().get('db', 0)}-"


def live_workers(queue: Queue) -> list[str]:
    return present(queue.connection, worker_prefix(queue.connection))
