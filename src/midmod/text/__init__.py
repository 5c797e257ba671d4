"""Keywords, entities, sentiment and tokens, computed on the bytes of Arrow strings."""
