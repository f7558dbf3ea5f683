"""The figures of `ato report`, and the page that shows them."""
