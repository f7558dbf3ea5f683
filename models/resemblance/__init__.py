"""Whether the labelled documents resemble the others, and what score and confidence hold for those."""
