"""A study's rows, merged and numbered, and the part of them that a question may see."""
