"""A user's table in memory: its columns, their names and their values."""
