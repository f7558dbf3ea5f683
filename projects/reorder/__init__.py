"""Ordering the unfinished tasks of a project that people are working in."""
