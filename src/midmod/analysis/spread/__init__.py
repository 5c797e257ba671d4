"""From posts to decisions: who passed what to whom, how far a post goes, whom to seed or block.

``rates`` holds a post model's first-hop chances. ``learning`` adds later hops, delays and appeal,
from the possible ``parents`` of real reposts. An ``arena`` is the network that results, or one that
the user gives, and ``reach``, ``seeds`` and ``blocks`` ask their questions of it.
"""
