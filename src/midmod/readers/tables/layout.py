"""Telling from a header what a table holds, and in which columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from midmod.errors import InputError
from midmod.readers.options import ReadOptions
from midmod.readers.tables.grid import Grid, column_key
from midmod.readers.tables.vocabulary import (
    KNOWN_NAMES,
    LIST_OWNER,
    OTHER,
    SPELLINGS,
    TOOLS,
    VAGUE_ENDS,
    X_WORDS,
    Kind,
    Tool,
)

# Each table needs one column from each group.
_NEEDS: dict[Kind, list[tuple[str, ...]]] = {
    "posts": [("post_id",), ("author_id", "author_handle"), ("created_at",)],
    "accounts": [("account_id", "handle")],
    "follows": [("follower_id", "follower_handle"), ("followee_id", "followee_handle")],
    "likes": [("liker_id",), ("post_id",), ("liked_at",)],
    "spans": [("account_id", "handle"), ("observed_from",), ("observed_to",)],
}
_POST_CONTENT = {"text", "is_repost", "repost_count", "quote_of_id", "reply_to_id"}
_POST_CONTENT |= {"repost_of_id", "repost_of_author_id", "repost_of_author_handle"}
_PROFILE = {"description", "follower_count", "following_count", "post_count"}


UNUSED = "-"
"""``--column like_count=-`` leaves a column out."""


class UnknownTable(InputError):
    """Nothing in the header is familiar."""


@dataclass(frozen=True)
class Layout:
    kind: Kind
    tool: Tool
    platform: str | None
    positions: dict[str, int]
    """Of each of midmod's columns that the table has."""
    header: Sequence[str]
    is_guarded: bool
    """Whether midmod put an apostrophe before cells that look like formulas."""


def recognise(name: str, grid: Grid, options: ReadOptions) -> Layout:
    header = grid.header
    keys = [column_key(column) for column in header]
    tool = next((t for t in TOOLS if set(map(column_key, t.signature)) <= set(keys)), OTHER)
    stated = _stated_positions(header, options.columns)
    found = {kind: _positions(kind, keys, tool, stated) for kind in SPELLINGS}
    kind = _kind(name, header, found, stated)
    for choices in _NEEDS[kind]:
        if not found[kind].keys() & choices:
            raise InputError(
                f"{name} looks like a table of {kind}, but has no {choices[0]} column. "
                f"{_listed(header)} Name the right one with --column {choices[0]}=NAME."
            )
    for ours, position in found[kind].items():
        if ours not in stated and header.count(header[position]) > 1:
            raise InputError(
                f"{name} has several columns called {header[position]!r}. Choose one by its "
                f"position, such as --column {ours}={position + 1}."
            )
    is_x = any(word in key for key in keys for word in X_WORDS)
    platform = tool.platform or ("x" if is_x else platform_name(options.platform))
    is_guarded = tool.name == "midmod" and grid.container in ("CSV", "TSV")
    return Layout(kind, tool, platform, found[kind], header, is_guarded)


def platform_name(name: str | None) -> str | None:
    name = (name or "").strip().lower()
    return {"twitter": "x", "bsky": "bluesky", "": None}.get(name, name)


def check_column_names(columns: Mapping[str, str]) -> None:
    ours = sorted({name for spellings in SPELLINGS.values() for name in spellings})
    for name, theirs in columns.items():
        if name not in ours:
            close = [theirs] if theirs in ours else get_close_matches(name, ours, 1)
            example = (
                f"{theirs}={name}" if theirs in ours else f"{(close or ['post_id'])[0]}={theirs}"
            )
            raise InputError(
                f"--column {name}={theirs}: midmod has no column {name!r}. Its own name comes "
                f"first, as in --column {example}."
            )


def _stated_positions(header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
    """The user's choices that apply here. One import may hold tables of several kinds."""
    keys = [column_key(column) for column in header]
    # Positions fit any table, so those of an edge list pass over tables that are known otherwise.
    is_known = len(header) > 4 or len(set(keys) & (KNOWN_NAMES - VAGUE_ENDS)) > 1
    stated = {}
    for ours, theirs in columns.items():
        if theirs == UNUSED:
            stated[ours] = -1
        elif theirs in header:
            stated[ours] = header.index(theirs)
        elif column_key(theirs) and column_key(theirs) in keys:
            stated[ours] = keys.index(column_key(theirs))
        elif theirs.isdecimal() and not (is_known and ours.startswith("followe")):
            stated |= {ours: int(theirs) - 1} if 0 < int(theirs) <= len(header) else {}
    return stated


def _positions(kind: Kind, keys: list[str], tool: Tool, stated: dict[str, int]) -> dict[str, int]:
    spellings = SPELLINGS[kind] | {
        ours: (column_key(theirs),) if theirs else () for ours, theirs in tool.spellings.items()
    }
    positions = {ours: position for ours, position in stated.items() if ours in spellings}
    for ours, names in spellings.items():
        free = (keys.index(name) for name in names if name in keys)
        position = next((at for at in free if at not in positions.values()), None)
        if ours not in positions and position is not None:
            positions[ours] = position
    ends = {ours.partition("_")[0] for ours in positions} & {"follower", "followee"}
    if kind == "follows" and len(ends) == 1:
        (other,) = {"follower", "followee"} - ends
        for form, names in LIST_OWNER.items():
            owners = [keys.index(name) for name in names if name in keys]
            if owners and owners[0] not in positions.values():
                positions[f"{other}_{form}"] = owners[0]
    return {ours: position for ours, position in positions.items() if position >= 0}


def _kind(
    name: str, header: Sequence[str], found: dict[Kind, dict[str, int]], stated: dict[str, int]
) -> Kind:
    def complete(kind: Kind) -> bool:
        return all(found[kind].keys() & choices for choices in _NEEDS[kind])

    def spelling(kind: Kind, ours: str) -> str:
        if ours not in found[kind]:
            return ""
        return column_key(ours if ours in stated else header[found[kind][ours]])

    has_content = bool(found["posts"].keys() & _POST_CONTENT)
    has_profile = bool(found["accounts"].keys() & _PROFILE)
    if complete("follows") and not (has_content and complete("posts")):
        return "follows"
    if found["spans"].keys() & {"observed_from", "observed_to"}:
        return "accounts" if has_profile else "spans"
    if (
        spelling("likes", "liker_id").startswith("like")
        or spelling("likes", "liked_at") == "likedat"
    ):
        return "likes"
    if complete("likes") and not has_content and not has_profile:
        if spelling("likes", "liker_id") == "accountid" or "post_author_id" in found["likes"]:
            return "posts" if "author_id" in stated else "likes"
        if "author_id" not in stated:
            who = header[found["likes"]["liker_id"]]
            raise InputError(
                f"{name} could hold posts or likes. Say which with --column author_id={who} "
                f"or --column liker_id={who}."
            )
    names_a_post = spelling("posts", "post_id") in ("postid", "tweetid", "statusid")
    if has_content or names_a_post or {"post_id", "author_id"} <= found["posts"].keys():
        return "posts"
    if found["follows"].keys() & {"follower_id", "followee_id"}:
        return "follows"
    if has_profile or {"account_id", "handle"} <= found["accounts"].keys():
        return "accounts"
    raise _unknown(name, header)


def _unknown(name: str, header: Sequence[str]) -> InputError:
    ends = [column for column in header if column_key(column) in VAGUE_ENDS]
    if len(ends) >= 2 or len(header) == 2 or list(header) == ["1", "2", "3"]:
        first, second = (ends if len(ends) >= 2 else header)[:2]
        return InputError(
            f"{name} looks like an edge list, but its columns {first} and {second} do not say who "
            f"follows whom. If {first} follows {second}, add --column follower_id={first} "
            f"--column followee_id={second}. If it is the other way round, swap them."
        )
    return UnknownTable(
        f"{name} is not a table of posts, follows or profiles that midmod knows. {_listed(header)} "
        "Posts need post_id, author_id and created_at, and follows need follower_id and "
        "followee_id. Name yours with --column OURS=THEIRS."
    )


def _listed(header: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40]) for column in header[:25]) or "none"
    return f"Its columns are {shown}{', ...' * (len(header) > 25)}."
