"""The most that a user's input may hold or ask for."""

CELL_CHARACTERS = 10_000_000
ROW_CHARACTERS = 100_000_000
NESTING = 50
COLUMNS = 16_384
TOPICS = 300
CLASSES = 20_000
# Models square their errors, and the sum has to stay finite.
LABEL = 1e100
