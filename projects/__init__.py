"""What the commands do to a Label Studio project."""
