"""Double coding, and the queue in which a reviewer settles disagreements and likely errors."""
