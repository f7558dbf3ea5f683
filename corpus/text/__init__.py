"""What in a text says nothing about its subject."""
