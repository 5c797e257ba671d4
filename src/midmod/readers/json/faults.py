"""What is kept of a record that cannot be read: the reason, and its start if that is safe."""

import re

import msgspec

from midmod.readers.json.fields import BadRecord, Json, start_of

EXCERPT_BYTES = 2000

_PUBLIC_NETWORK = re.compile(
    rb'"(?:id_str|author_id|conversation_id|edit_history_\w+|did|rest_id|item_id)"|"at://'
)
_MASTODON = re.compile(rb'"(?:visibility|content|spoiler_text|acct|mastodon)"')


def is_about_layout(fault: Exception, line: bytes) -> bool:
    """Whether the line could be sound JSON that is just not one whole object."""
    is_syntax = type(fault) is msgspec.DecodeError
    return is_syntax or not line.lstrip().startswith(b"{")


def reason_for(fault: Exception, content: Json) -> str:
    if isinstance(fault, RecursionError):
        return "nested deeper than the limit of about 1,000 levels"
    if isinstance(fault, UnicodeError):
        return "not UTF-8 or UTF-16 text, as JSON must be"
    if not start_of(content, EXCERPT_BYTES).lstrip().startswith(b"{"):
        return "not a JSON object"
    if isinstance(fault, BadRecord | msgspec.ValidationError):
        return str(fault)
    if "truncated" in str(fault):
        return f"cut off after {len(content):,} bytes"
    return f"{fault}, in {len(content):,} bytes"


def excerpt(content: Json) -> str | None:
    """The record's start, if it is surely from X or Bluesky.

    Anything else could be part of a private Mastodon post, cut off before its visibility.
    """
    start = start_of(content, EXCERPT_BYTES).strip()
    if start.startswith(b"{") and _PUBLIC_NETWORK.search(start) and not _MASTODON.search(start):
        return start.decode(errors="replace")
    return None
