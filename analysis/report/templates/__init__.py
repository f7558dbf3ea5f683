"""The templates of the report page: one for each section, and their style sheet."""
