"""A project's life: import, reorder, train, suggest."""
