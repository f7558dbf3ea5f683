"""Every request that ato sends to Label Studio."""
