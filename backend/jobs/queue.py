"""The RQ queue behind ATO_REDIS_URL. Jobs travel as JSON, and never hold a key: workers have their own."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer

from ato.corpus.errors import AtoError
from ato.runtime import settings

PROJECTS = "ato"
SIMULATIONS = "ato-simulate"


def open_queue(name: str) -> Queue:
    url = settings.redis_url()
    if url is None:
        raise AtoError("ATO_REDIS_URL is not set. Set it like redis://localhost:6379/0.")
    try:
        connection = Redis.from_url(url, socket_connect_timeout=3, socket_timeout=30)
    except ValueError:
        raise AtoError("ATO_REDIS_URL is not a Redis address. Set it like redis://localhost:6379/0.") from None
    with reaching_redis():
        connection.ping()
    return Queue(name, connection=connection, serializer=JSONSerializer, default_timeout=-1)


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise AtoError(f"Cannot use Redis ({error}) Start it, or correct ATO_REDIS_URL.") from None
