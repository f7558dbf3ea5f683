"""The controls of a label config."""
