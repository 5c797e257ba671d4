"""Responses of Mastodon's REST API. Only public and unlisted posts are read."""

import re
from functools import lru_cache
from html.parser import HTMLParser

from midmod.readers.json.fields import (
    BadRecord,
    Count,
    Format,
    Items,
    Json,
    Keys,
    Name,
    Record,
    decoder,
    has,
    iso_time,
    plausible_time,
)
from midmod.readers.json.rows import Account, Post, Rows

NAME = "Mastodon API"
PLATFORM = "mastodon"
_OPEN = ("public", "unlisted")
_HOST = re.compile(r"https?://([^/]+)")

LocalId = str | int


class Mention(Record):
    acct: Name
    id: LocalId | None = None
    url: str | None = None


class Profile(Mention):
    display_name: str | None = None
    note: str | None = None
    followers_count: Count | None = None
    following_count: Count | None = None
    statuses_count: Count | None = None
    created_at: str | None = None


class Tag(Record):
    name: str


class Quote(Record):
    quoted_status: "Status | None" = None


class Status(Record):
    uri: Name
    visibility: str
    created_at: str
    account: Profile
    id: LocalId | None = None
    url: str | None = None
    content: str | None = None
    spoiler_text: str | None = None
    language: str | None = None
    in_reply_to_id: LocalId | None = None
    in_reply_to_account_id: LocalId | None = None
    reblog: "Status | None" = None
    quote: Quote | None = None
    mentions: list[Mention] | None = None
    tags: list[Tag] | None = None
    media_attachments: list[Record] | None = None
    card: Record | None = None
    reblogs_count: Count | None = None
    favourites_count: Count | None = None


class Page(Record):
    """A search, or a post's thread."""

    accounts: Items = ()
    statuses: Items = ()
    ancestors: Items = ()
    descendants: Items = ()


_status, _profile, _page = decoder(Status), decoder(Profile), decoder(Page)


class _PlainText(HTMLParser):
    """A post's HTML as text, and the links that it shares."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.links: list[str] = []
        self._pieces: list[str] = []
        self._hidden: list[str] = []  # The open tags of an inline "RE: quoted post".
        self._link: tuple[str, int] | None = None
        try:
            self.feed(html)
            self.close()
        except AssertionError:  # The parser's answer to a malformed declaration.
            raise BadRecord("the content is not HTML") from None
        self.text = "".join(self._pieces).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if self._hidden:
            self._hidden += [tag] if tag == self._hidden[0] else []
        elif "quote-inline" in (attributes.get("class") or ""):
            self._hidden = [tag]
        elif tag in ("br", "p", "li", "blockquote"):
            self._pieces.append("\n\n" if tag == "p" else "\n")
        elif tag == "a":
            self._link = (attributes.get("href") or "", len(self._pieces))

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag == self._hidden[0]:
                self._hidden.pop()
        elif tag == "a" and self._link:
            (target, start), self._link = self._link, None
            # Not every server marks mentions and hashtags with a class, but all show the sign.
            if not "".join(self._pieces[start:]).startswith(("@", "#")):
                self.links.append(target)

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(data)


def _read_status(content: Json, rows: Rows) -> None:
    if not _add_status(_status(content), rows, False):
        rows.skipped["private posts"] += 1


def _add_status(status: Status, rows: Rows, embedded: bool) -> Post | None:
    if status.visibility not in _OPEN:
        return None
    original = status.reblog and _add_status(status.reblog, rows, True)
    if status.reblog and not original:
        return None
    author = _add_profile(status.account, rows)
    post = Post(PLATFORM, status.uri, author, iso_time(status.created_at))
    if original:
        post.is_repost = True
        post.repost_of_id, post.repost_of_author_id = original.post_id, original.author_id
    else:
        _describe(post, status, rows)
        if status.id and (name := _reply_name(status.account, status.id, rows)) != status.uri:
            # The merge joins a post's versions, and so leads replies from any file to this one.
            rows.post(Post(PLATFORM, name, author, post.created_at, edit_of_id=status.uri), True)
    rows.post(post, embedded)
    return post


def _describe(post: Post, status: Status, rows: Rows) -> None:
    body = _PlainText(status.content or "")
    post.text = f"{status.spoiler_text}\n\n{body.text}" if status.spoiler_text else body.text
    post.lang = status.language
    mentioned = {mention.id: mention for mention in status.mentions or ()}
    post.mentions = [_address(mention, rows) for mention in mentioned.values()]
    post.hashtags = [tag.name for tag in status.tags or ()]
    post.has_media = bool(status.media_attachments)
    post.repost_count, post.like_count = status.reblogs_count, status.favourites_count
    inner = status.quote and status.quote.quoted_status
    if inner and (quoted := _add_status(inner, rows, True)):
        post.quote_of_id, post.quote_of_author_id = quoted.post_id, quoted.author_id
        post.has_url = any(link not in (inner.uri, inner.url) for link in body.links)
    else:
        post.has_url = bool(body.links or (status.card and not status.quote))
    if status.in_reply_to_id:
        mentioned[status.account.id] = status.account
        parent_author = mentioned.get(status.in_reply_to_account_id)
        post.reply_to_author_id = _address(parent_author, rows) if parent_author else None
        post.reply_to_id = _reply_name(parent_author, status.in_reply_to_id, rows)


def _reply_name(author: Mention | None, local_id: LocalId, rows: Rows) -> str:
    """A reply knows its parent only by its author and the answering server's own number.

    For an account at home on that server, those usually spell the uri.
    """
    if author and "@" not in author.acct and (server := _HOST.match(author.url or "")):
        return f"{server[0]}/users/{author.acct}/statuses/{local_id}"
    return f"{PLATFORM}:{_address(author, rows) if author else ''}/{local_id}"


def _read_profile(content: Json, rows: Rows) -> None:
    rows.listed(PLATFORM, _add_profile(_profile(content), rows))


def _add_profile(profile: Profile, rows: Rows) -> str:
    address = _address(profile, rows)
    rows.account(
        Account(
            PLATFORM,
            address,
            address,
            profile.display_name,
            profile.note and _description(profile.note),
            profile.followers_count,
            profile.following_count,
            profile.statuses_count,
            plausible_time(profile.created_at),
        )
    )
    return address


@lru_cache(maxsize=1024)
def _description(html: str) -> str:
    return _PlainText(html).text


def _address(account: Mention, rows: Rows) -> str:
    """``user@domain``. A server leaves out the domain of its own accounts."""
    if "@" in account.acct:
        return account.acct.lower()
    match = _HOST.match(account.url or "")
    if not (domain := rows.origin.server or (match and match[1])):
        raise BadRecord("an account has neither a domain nor a url")
    return f"{account.acct}@{domain}".lower()


def _read_page(content: Json, rows: Rows) -> None:
    page = _page(content)
    rows.each(page.statuses + page.ancestors + page.descendants, _read_status)
    rows.each(page.accounts, _read_profile)


def _is_page(keys: Keys) -> bool:
    return keys.keys() >= {"accounts", "statuses"} or keys.keys() >= {"ancestors", "descendants"}


FORMATS = (
    Format(NAME, has("uri", "account", "created_at"), _read_status),
    Format(NAME, has("acct"), _read_profile),
    Format(NAME, _is_page, _read_page),
)
