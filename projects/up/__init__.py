"""`ato up`: the whole loop on one machine."""
