"""The order in which annotators get documents: random batches, topic groups, and a short path through each group."""

from ato.ordering.queue import Order, order
from ato.ordering.space import TopicSpace

__all__ = ["Order", "TopicSpace", "order"]
