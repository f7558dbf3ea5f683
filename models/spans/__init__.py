"""A tagger that marks spans. docs/spans.md describes its steps."""
