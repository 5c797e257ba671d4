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
from midmod.store.schema import SCHEMAS, TIME, TableName

BATCH_ROWS = 4096
"""Few enough to be still in the processor's cache when they become columns."""
REMEMBERED_ROWS = 100_000
"""Profiles and embedded posts repeat endlessly, so this many of each are held back and merged."""
HELD_CHARACTERS = 2**25
"""Long texts fill a batch, or the rows held back, before their number does."""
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
    embedded: bool = False
    crawled: bool = False
    fetched_at: int | None = None
    # From here on, a repost leaves it to its original.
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
        self.recent: dict[str | None, tuple[Any, Post]] = {}
        """Originals as this batch last decoded them, so that a format can pass over a repeat."""
        self.profiles: dict[str, Any] = {}
        """The same for the profiles that are held back."""
        self.file, self._lines_before = file, lines_before
        self._batch_characters = self._held_characters = 0
        self._posts: list[Post] = []
        self._bare_reposts: list[Post] = []
        self._embedded: dict[tuple[Any, ...], Post] = {}
        self._accounts: dict[tuple[Any, ...], Account] = {}
        self._handles: dict[tuple[str, str, str | None], int] = {}
        self._tuples: dict[TableName, list[tuple[Any, ...]]] = {
            name: [] for name in ("follows", "likes", "deletions", "spans", "rejected")
        }

    def post(self, post: Post, embedded: bool = False) -> None:
        if post.author_id is None:
            if not embedded:
                self.skipped["posts that do not name their author"] += 1
            return
        origin = self.origin
        post.fetched_at, post.crawled = origin.fetched_at, origin.crawled
        if not embedded:
            if post.is_repost and post.text is None:
                self._bare_reposts.append(post)
            else:
                self._posts.append(post)
                self._batch_characters += len(post.text or "")
            return
        post.embedded = True
        known = self._embedded.setdefault(_post_but_counts(post), post)
        if known is post:
            self._held_characters += len(post.text or "")
        else:
            _recount(known, post, ("repost_count", "like_count"))

    def account(self, account: Account) -> None:
        account.fetched_at = self.origin.fetched_at
        known = self._accounts.setdefault(_account_but_counts(account), account)
        if known is account:
            self._held_characters += len(account.description or "")
        elif known != account:
            _recount(known, account, ("follower_count", "following_count", "post_count"))

    def handle(self, platform: str, account_id: str, handle: str | None) -> None:
        """Note a bare pair of id and handle."""
        pair, now = (platform, account_id, handle), self.origin.fetched_at or 0
        if handle and self._handles.get(pair, -1) < now:
            self._handles[pair] = now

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
        sound = (
            len(self._posts)
            + len(self._bare_reposts)
            + sum(len(rows) for name, rows in self._tuples.items() if name != "rejected")
        )
        remembered = max(len(self._embedded), len(self._accounts) + len(self._handles))
        return (
            sound >= BATCH_ROWS
            or self.records - len(self._tuples["rejected"]) >= BATCH_ROWS
            or remembered >= REMEMBERED_ROWS
            or max(self._batch_characters, self._held_characters) >= HELD_CHARACTERS
        )

    def take(self, last: bool) -> Batch:
        """Hand over the rows so far, but for those held back."""
        everything = last or self._held_characters >= HELD_CHARACTERS
        self._batch_characters = 0
        if everything:
            self._held_characters = 0
        posts, reposts = self._posts, self._bare_reposts
        self._posts, self._bare_reposts, self.recent = [], [], {}
        if everything or len(self._embedded) >= REMEMBERED_ROWS:
            posts += self._embedded.values()
            self._embedded = {}
        tables: dict[TableName, pa.Table] = {}
        if posts or reposts:
            pieces = _from_structs("posts", posts, Post.__struct_fields__)
            pieces += _from_structs("posts", reposts, _REPOST_FIELDS)
            tables["posts"] = pa.concat_tables(pieces, promote_options="default")
        if (everything or len(self._accounts) + len(self._handles) >= REMEMBERED_ROWS) and (
            accounts := self._take_accounts()
        ):
            pieces = _from_structs("accounts", accounts, Account.__struct_fields__)
            tables["accounts"] = pa.concat_tables(pieces)
        for name, rows in self._tuples.items():
            if rows:
                columns = zip(SCHEMAS[name].names, zip(*rows, strict=True), strict=True)
                tables[name] = _table(name, columns)
                rows.clear()
        batch = Batch(tables, self.records, self.skipped)
        self.records, self.skipped = 0, Counter()
        return batch

    def _take_accounts(self) -> list[Account]:
        accounts = list(self._accounts.values())
        for account in accounts:
            pair = (account.platform, account.account_id, account.handle)
            if self._handles.get(pair, 0) <= (account.fetched_at or 0):
                self._handles.pop(pair, None)
        accounts += [Account(*pair, fetched_at=at or None) for pair, at in self._handles.items()]
        self._accounts, self._handles, self.profiles = {}, {}, {}
        return accounts


_REPOST_FIELDS = Post.__struct_fields__[: Post.__struct_fields__.index("text")]

# Only copies that differ in nothing but their counts are merged here, and by the corpus's rule,
# so the result does not depend on how a file was divided.
_post_but_counts = attrgetter(
    *("post_id", "text", "has_media", "crawled"),
    *("repost_of_author_id", "quote_of_author_id", "reply_to_author_id"),
)
_account_but_counts = attrgetter("account_id", "handle", "name", "description", "created_at")


def _recount(known: Post | Account, copy: Post | Account, counts: tuple[str, ...]) -> None:
    """Keep the counts that were read later, or failing that the larger."""
    before, now = known.fetched_at or 0, copy.fetched_at or 0
    for name in counts:
        old, new = getattr(known, name), getattr(copy, name)
        if new is not None and (old is None or now > before or (now == before and new > old)):
            setattr(known, name, new)
    if now > before:
        known.fetched_at = now


def _from_structs(name: TableName, rows: Sequence[Any], fields: Sequence[str]) -> list[pa.Table]:
    slices = (rows[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS))
    return [
        _table(name, ((field, list(map(attrgetter(field), some))) for field in fields))
        for some in slices
    ]


def _table(name: TableName, columns: Iterable[tuple[str, Sequence[Any]]]) -> pa.Table:
    arrays = {}
    for field, values in columns:
        kind = SCHEMAS[name].field(field).type
        array = pa.array(values, pa.int64()).view(TIME) if kind == TIME else pa.array(values, kind)
        if field.endswith("_count"):  # The platforms write -1 for a hidden count.
            array = pc.if_else(pc.less(array, 0), None, array)
        arrays[field] = array
    return pa.table(arrays)
