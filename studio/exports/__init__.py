"""Label Studio's export files."""
