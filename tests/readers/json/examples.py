"""Small invented records of each platform."""

V1_TIME = "Wed Sep 04 13:51:55 +0000 2019"
ISO_TIME = "2024-05-01T10:00:00.000Z"
ALICE, BOB = "did:plc:alice", "did:plc:bob"


def v1_user(number, **fields):
    return {
        "id": number,
        "id_str": str(number),
        "screen_name": f"user{number}",
        "description": None,
        "followers_count": 10,
        "friends_count": 20,
        "statuses_count": 30,
        "created_at": "Sat Dec 31 19:30:52 +0000 2016",
    } | fields


def v1_tweet(number, text="hello", author=1, **fields):
    return {
        "created_at": V1_TIME,
        "id": number,
        "id_str": str(number),
        "text": text,
        "entities": {"hashtags": [], "user_mentions": [], "urls": []},
        "user": v1_user(author),
        "retweet_count": 0,
        "favorite_count": 0,
    } | fields


def v2_post(number, text="hello", author=1, **fields):
    return {
        "id": str(number),
        "text": text,
        "author_id": str(author),
        "created_at": ISO_TIME,
    } | fields


def at_uri(did, key, collection="app.bsky.feed.post"):
    return f"at://{did}/{collection}/{key}"


def actor(did, **fields):
    return {"did": did, "handle": did.split(":")[-1] + ".test"} | fields


def post_view(did, key, **record):
    return {
        "uri": at_uri(did, key),
        "author": actor(did),
        "record": {"text": "hello", "createdAt": ISO_TIME} | record,
        "repostCount": 2,
        "likeCount": 3,
        "indexedAt": "2024-05-01T10:00:05.000Z",
    }


def mastodon_account(acct, number=1):
    name = acct.split("@")[0]
    return {
        "id": str(number),
        "acct": acct,
        "url": f"https://home.test/@{name}",
        "note": "<p>Hi</p>",
    }


def status(number, content="<p>hello</p>", acct="Ann", **fields):
    return {
        "id": str(number),
        "content": content,
        "created_at": ISO_TIME,
        "uri": f"https://home.test/users/{acct}/statuses/{number}",
        "account": mastodon_account(acct),
        "visibility": "public",
    } | fields


def crawled(platform, kind, owner, body, server=None):
    return {
        "midmod_crawl": 1,
        "platform": platform,
        "kind": kind,
        "account_id": owner,
        "server": server,
        "fetched_at": "2024-06-01T00:00:00Z",
        "body": body,
    }
