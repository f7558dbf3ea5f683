"""When a model may label the rest of a project, and what can then be said of the data set. Start at `step.step`."""
