"""Whose labels to trust, and which labels to look at again."""
