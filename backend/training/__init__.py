"""From a project's labels to its model and suggestions."""
