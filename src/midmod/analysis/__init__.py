"""The analyst's questions: a scope goes in, and a typed result comes out."""
