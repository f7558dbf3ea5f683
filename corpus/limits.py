"""The most that one row of a user's file may hold."""

CELL_CHARACTERS = 10_000_000
ROW_CHARACTERS = 100_000_000
NESTING = 50
COLUMNS = 16_384
