"""Gathering what the formats read, and turning it into the store's tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from midmod.errors import InputError
from midmod.readers.json.faults import excerpt, reason_for
from midmod.readers.json.fields import FAULTS, Json
from midmod.readers.plan import Batch
from midmod.store.schema import SCHEMAS, TableName

BATCH_ROWS = 32_768
REMEMBERED_ROWS = 100_000
"""Profiles and embedded posts repeat endlessly, so this many of each are held back and merged."""
MAX_REJECTED = 100_000
"""In one batch, and so with few sound records between them."""


class Post(msgspec.Struct, gc=False):
    platform: str
    post_id: str
    author_id: str | None
    created_at: int
    is_repost: bool = False
    repost_of_id: str | None = None
    repost_of_author_id: str | None = None
    via_id: str | None = None
    text: str | None = None
    lang: str | None = None
    quote_of_id: str | None = None
    quote_of_author_id: str | None = None
    reply_to_id: str | None = None
    reply_to_author_id: str | None = None
    edit_of_id: str | None = None
    mentions: list[str] | None = None
    hashtags: list[str] | None = None
    has_url: bool | None = None
    has_media: bool | None = None
    repost_count: int | None = None
    like_count: int | None = None
    embedded: bool = False
    crawled: bool = False
    fetched_at: int | None = None


class Account(msgspec.Struct, gc=False):
    platform: str
    account_id: str
    handle: str | None = None
    name: str | None = None
    description: str | None = None
    follower_count: int | None = None
    following_count: int | None = None
    post_count: int | None = None
    created_at: int | None = None
    fetched_at: int | None = None


class Origin(msgspec.Struct, frozen=True):
    """What the wrapping around a response says about it."""

    fetched_at: int | None = None
    crawled: bool = False
    kind: str | None = None
    owner: str | None = None
    """Whose followers, followees or timeline these are."""
    server: str | None = None


UNKNOWN_ORIGIN = Origin()


class Rows:
    """The rows read since the last batch. Tuples are in the order of the store's columns."""

    def __init__(self, file: str, lines_before: Callable[[], int] = int) -> None:
        self.origin = UNKNOWN_ORIGIN
        self.line = 0
        self.records = 0
        self.skipped: Counter[str] = Counter()
        self.aliases: dict[str, str] = {}
        """The real ids of reply parents that a reply names only by a server's own number."""
        self.file, self._lines_before = file, lines_before
        self._posts: list[Post] = []
        self._embedded: dict[str, Post] = {}
        self._accounts: dict[str, Account] = {}
        self._tuples: dict[TableName, list[tuple[Any, ...]]] = {
            name: [] for name in ("follows", "likes", "deletions", "spans", "rejected")
        }

    def post(self, post: Post, embedded: bool = False) -> None:
        origin = self.origin
        post.fetched_at, post.crawled = origin.fetched_at, origin.crawled
        if not embedded:
            self._posts.append(post)
            return
        post.embedded = True
        known = self._embedded.setdefault(post.post_id, post)
        if known is not post and known != post:
            self._embedded[post.post_id] = _merged_posts(known, post)

    def account(self, account: Account) -> None:
        account.fetched_at = self.origin.fetched_at
        known = self._accounts.setdefault(account.account_id, account)
        if known is not account and known != account:
            self._accounts[account.account_id] = _merged_accounts(known, account)

    def handle(self, platform: str, account_id: str, handle: str | None) -> None:
        """Note a bare pair of id and handle, unless more is known."""
        if handle and account_id not in self._accounts:
            self._accounts[account_id] = Account(platform, account_id, handle)

    def listed(self, platform: str, account_id: str) -> None:
        """An account in a list, which is a follow if the origin says whose list it is."""
        kind, owner = self.origin.kind, self.origin.owner
        if owner and kind == "followers":
            self.follow(platform, owner, account_id)
        elif owner and kind == "following":
            self.follow(platform, account_id, owner)

    def follow(
        self,
        platform: str,
        followee: str,
        follower: str,
        record_id: str | None = None,
        created_at: int | None = None,
    ) -> None:
        self.add(
            "follows", platform, followee, follower, record_id, created_at, self.origin.fetched_at
        )

    def add(self, table: TableName, *row: Any) -> None:
        self._tuples[table].append(row)

    def each(
        self, items: Sequence[Json], read: Callable[[Json, "Rows"], object], counted: bool = True
    ) -> None:
        """Read a page's items, each rejected alone. Counted, they stand for the page's record."""
        if counted:
            self.records += max(len(items) - 1, 0)
        for position, item in enumerate(items, 1):
            try:
                read(item, self)
            except FAULTS as fault:
                self.records += not counted
                self.reject(f"item {position}: {reason_for(fault, item)}", item)

    def reject(self, reason: str, content: Json = b"") -> None:
        line = self._lines_before() + self.line
        self.add("rejected", self.file, line, reason, excerpt(content))
        if len(self._tuples["rejected"]) > MAX_REJECTED:
            _, first, why, _ = self._tuples["rejected"][0]
            raise InputError(
                f"{self.file} has more than {MAX_REJECTED:,} unreadable records between lines "
                f"{first} and {line}, which is the limit. The first: {why}. Remove or repair them."
            )

    def is_full(self) -> bool:
        sound = len(self._posts) + sum(
            len(rows) for name, rows in self._tuples.items() if name != "rejected"
        )
        remembered = max(len(self._embedded), len(self._accounts))
        return (
            sound >= BATCH_ROWS
            or self.records - len(self._tuples["rejected"]) >= BATCH_ROWS
            or remembered >= REMEMBERED_ROWS
        )

    def take(self, last: bool) -> Batch:
        """Hand over the rows so far, but for those held back."""
        posts, self._posts = self._posts, []
        if last or len(self._embedded) >= REMEMBERED_ROWS:
            posts += self._embedded.values()
            self._embedded = {}
        if self.aliases:
            for post in posts:
                post.reply_to_id = self.aliases.get(post.reply_to_id or "", post.reply_to_id)
            if len(self.aliases) >= REMEMBERED_ROWS:
                self.aliases = {}
        tables: dict[TableName, pa.Table] = {}
        if posts:
            tables["posts"] = _from_structs("posts", posts)
        if self._accounts and (last or len(self._accounts) >= REMEMBERED_ROWS):
            tables["accounts"] = _from_structs("accounts", list(self._accounts.values()))
            self._accounts = {}
        for name, rows in self._tuples.items():
            if rows:
                columns = zip(SCHEMAS[name].names, zip(*rows, strict=True), strict=True)
                tables[name] = _table(name, columns)
                rows.clear()
        batch = Batch(tables, self.records, self.skipped)
        self.records, self.skipped = 0, Counter()
        return batch


def _merged_posts(old: Post, new: Post) -> Post:
    """The later reading, or the larger counts, with the fuller text and references."""
    if (new.fetched_at or 0) < (old.fetched_at or 0):
        old, new = new, old
    if new.fetched_at == old.fetched_at:
        new.repost_count = _larger(old.repost_count, new.repost_count)
        new.like_count = _larger(old.like_count, new.like_count)
        if len(old.text or "") > len(new.text or ""):
            old.repost_count, old.like_count = new.repost_count, new.like_count
            old, new = new, old
    new.author_id = new.author_id or old.author_id
    new.repost_of_author_id = new.repost_of_author_id or old.repost_of_author_id
    new.quote_of_author_id = new.quote_of_author_id or old.quote_of_author_id
    new.reply_to_author_id = new.reply_to_author_id or old.reply_to_author_id
    new.crawled = new.crawled or old.crawled
    return new


def _merged_accounts(old: Account, new: Account) -> Account:
    """The later reading, or the larger counts, with its gaps filled from the other."""
    if (new.fetched_at or 0, new.post_count or 0) < (old.fetched_at or 0, old.post_count or 0):
        old, new = new, old
    if new.fetched_at == old.fetched_at:
        new.follower_count = _larger(old.follower_count, new.follower_count)
        new.following_count = _larger(old.following_count, new.following_count)
    if None in _profile(new):
        for field in _PROFILE_FIELDS:
            if getattr(new, field) is None:
                setattr(new, field, getattr(old, field))
    return new


_PROFILE_FIELDS = Account.__struct_fields__[2:-1]
_profile = attrgetter(*_PROFILE_FIELDS)


def _larger(first: int | None, second: int | None) -> int | None:
    return first if second is None or (first is not None and first > second) else second


def _from_structs(name: TableName, rows: Sequence[msgspec.Struct]) -> pa.Table:
    fields = rows[0].__struct_fields__
    return _table(name, ((field, list(map(attrgetter(field), rows))) for field in fields))


def _table(name: TableName, columns: Iterable[tuple[str, Sequence[Any]]]) -> pa.Table:
    arrays = {}
    for field, values in columns:
        array = pa.array(values, SCHEMAS[name].field(field).type)
        if field.endswith("_count"):  # The platforms write -1 for a hidden count.
            array = pc.if_else(pc.less(array, 0), None, array)
        arrays[field] = array
    return pa.table(arrays)
