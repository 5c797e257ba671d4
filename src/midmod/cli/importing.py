"""Getting data in and out."""
