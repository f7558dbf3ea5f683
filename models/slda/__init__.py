"""Supervised LDA: by stochastic variational inference, by Gibbs sampling, and the features of the sLDA report."""
