"""Ways to choose which documents to label next."""
