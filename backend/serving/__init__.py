"""Answering Label Studio's requests."""
