"""Account, pair and post features as of a moment."""
