"""When to post."""
