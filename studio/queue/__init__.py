"""How an order is stored in a project: its state, its ranks and their carriers, and its lanes."""
