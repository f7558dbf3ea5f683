"""Label Studio's API, label configs and result JSON."""
