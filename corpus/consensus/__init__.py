"""One label from several people's answers, each weighed by that person's record, with a model as one more voter."""
