"""The JSON of X, Bluesky and Mastodon, however it was saved."""

from midmod.readers.json.planning import plan_json

__all__ = ["plan_json"]
