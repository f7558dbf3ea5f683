"""The views of a text that models learn from, and the members that learn from them."""
