"""Random batches, topic groups and the path through them."""
