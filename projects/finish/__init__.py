"""`ato finish`: take a live project to its goal, and write its data set."""
