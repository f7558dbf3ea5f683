"""The one way from the tasks of a project or an export file to labels."""
