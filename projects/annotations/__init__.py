"""The annotations of a project or an export file, as rows to analyse."""
