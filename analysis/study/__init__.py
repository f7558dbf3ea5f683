"""The thesis's two timing experiments: their design, size and checks."""
