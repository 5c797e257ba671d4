"""From the files that people have to the store's tables."""
