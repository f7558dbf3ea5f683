"""Users' tables, documents and labels, and text turned into counts."""
