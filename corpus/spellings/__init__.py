"""How a column spells each kind of label, read into a scale and written back."""
