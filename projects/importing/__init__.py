"""`ato import`: a file's rows as a project's tasks."""
