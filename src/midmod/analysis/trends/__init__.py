"""Whether a post will trend: the paper's crowd vote, and an early warning from first reposts."""
