"""Topics, predictors, metrics and selection strategies: arrays in, arrays out."""
