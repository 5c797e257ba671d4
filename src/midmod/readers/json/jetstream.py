"""Jetstream, Bluesky's stream of every change, in its versions 1 and 2."""

import msgspec

from midmod.readers.json import atproto
from midmod.readers.json.fields import (
    BadRecord,
    Format,
    Json,
    Microseconds,
    Name,
    Record,
    decoder,
    has,
    optional_time,
)
from midmod.readers.json.rows import Account, Origin, Rows

NAME = "Bluesky Jetstream"
_DELETABLE = (atproto.POST, atproto.REPOST, atproto.LIKE, atproto.FOLLOW)


class Commit(Record, kw_only=True):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: msgspec.Raw = msgspec.Raw(b"null")


class Identity(Record):
    handle: str | None = None


class Standing(Record):
    status: str | None = None


class Event(Record):
    did: Name
    time_us: Microseconds
    kind: str
    commit: Commit | None = None
    identity: Identity | None = None
    account: Standing | None = None


class Payload(Commit, kw_only=True):
    did: str = ""
    time: str | None = None
    identity: Identity | None = None
    account: Standing | None = None


class Frame(Record):
    payload: Payload


_event, _frame, _payload = decoder(Event), decoder(Frame), decoder(Payload)


def _read_event(content: Json, rows: Rows) -> None:
    event = _event(content)
    _add(event, event.time_us, event.commit, rows)


def _read_frame(content: Json, rows: Rows) -> None:
    _add_payload(_frame(content).payload, rows)


def _read_payload(content: Json, rows: Rows) -> None:
    _add_payload(_payload(content), rows)


def _add_payload(payload: Payload, rows: Rows) -> None:
    commit = payload if payload.operation else None
    _add(payload, optional_time(payload.time), commit, rows)


def _add(event: Event | Payload, time: int | None, commit: Commit | None, rows: Rows) -> None:
    did, identity = event.did, event.identity
    rows.origin = Origin(time)
    if commit:
        if not (did and commit.collection and commit.rkey):
            raise BadRecord("the commit lacks its did, collection or rkey")
        uri = f"at://{did}/{commit.collection}/{commit.rkey}"
        if commit.operation != "delete":
            atproto.add_record(uri, commit.collection, commit.record, time, rows)
        elif commit.collection in _DELETABLE:
            rows.add("deletions", atproto.PLATFORM, uri, time)
        else:
            rows.skipped["records of other kinds"] += 1
    elif did and identity and identity.handle not in (None, "handle.invalid"):
        rows.account(Account(atproto.PLATFORM, did, identity.handle))
    elif did.startswith("did:") and event.account and event.account.status == "deleted":
        rows.add("deletions", atproto.PLATFORM, did, time)
    else:
        rows.skipped["stream notices"] += 1


FORMATS = (
    Format(NAME, has("did", "time_us", "kind"), _read_event, self_checking=True),
    Format(NAME, has("$type", "payload"), _read_frame),
    Format(NAME, has("did", "seq", "time"), _read_payload),
)
