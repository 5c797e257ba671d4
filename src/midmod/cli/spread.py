"""How far a post will go, and whom to seed or block."""
