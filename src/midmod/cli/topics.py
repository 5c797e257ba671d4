"""Topics and their event types."""
