"""What any part needs while it runs: settings, limits, progress, locks, safe writes and compiled loops."""
