"""A Label Studio of our own."""
