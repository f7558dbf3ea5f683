"""`ato status`: how far a project is, and whatever is set up wrongly."""
