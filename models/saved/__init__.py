"""A model to keep, as a file that later releases open. docs/saved-models.md describes the format."""
