"""From the members' held-out scores to labels, probabilities and intervals: one file for each kind of answer."""
