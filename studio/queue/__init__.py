"""How an order is stored in a project: ranks, notes and lanes."""
