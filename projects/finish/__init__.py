"""`ato finish`: take a live project to its goal, and write its data set."""

TASK_FIELDS = ("data", "meta", "is_labeled", "created_at", "updated_at")
"""What a command reads of every task. It can start on that before the rest of this package has loaded."""
