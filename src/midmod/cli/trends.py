"""Whether a post will trend."""
