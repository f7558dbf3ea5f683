"""Anchor-word topics: plain functions on arrays, and in `estimators` the scikit-learn classes over them."""
