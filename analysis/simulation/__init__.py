"""Learning curves from a labelled corpus: which model, and which way of choosing documents, pays."""
