"""The labelling page that ato writes: the question, the topic line and the mark on a suggestion."""
