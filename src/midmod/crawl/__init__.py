"""Collecting accounts, follows and timelines from a platform, as raw JSON for the readers."""
