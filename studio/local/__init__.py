"""A Label Studio of our own, on loopback."""
