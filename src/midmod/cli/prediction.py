"""Who will pass a post on."""
