"""The names under which tables hold each of midmod's columns.

Each line is midmod's name, then other spellings, best first. Case and punctuation do not count.
"""

from dataclasses import dataclass, field
from typing import Literal

from midmod.readers.tables.grid import column_key

Kind = Literal["posts", "accounts", "follows", "likes", "spans"]
Spellings = dict[str, tuple[str, ...]]


def _spellings(text: str) -> Spellings:
    lines = (line.split() for line in text.replace("\n        ", " ").strip().splitlines())
    return {names[0]: tuple(map(column_key, names)) for names in lines}


_EVERY_KIND = """
    platform
    fetched_at retrieved_at collected_at collection_time __twarc.retrieved_at
"""
_TIMES = "unix_timestamp timestamp_utc timestamp datetime date_time posted_at created date time"

SPELLINGS: dict[Kind, Spellings] = {
    "posts": _spellings(f"""
    post_id tweet_id status_id id_str id uri
    author_id user_id_str user_id author_did user_did account_id
    author_handle author_username user_screen_name screen_name username user_handle handle
        author user
    created_at tweet_created_at {_TIMES}
    time_of_day time
    text full_text tweet_text post_text body content tweet message
    lang language language_guess tweet_language
    is_repost is_retweet
    repost_of_id repost_of retweeted_status_id_str retweeted_status_id retweet_status_id
        retweeted_id referenced_tweets.retweeted.id retweeted_tweet_id retweet_of_id
        retweet_tweetid reblog_of_id reposted_id
    repost_of_author_id retweeted_status_user_id retweeted_user_id retweet_user_id
    repost_of_author_handle retweeted_status_user_screen_name retweeted_username retweeted_user
        retweet_screen_name retweeted_screen_name
    repost_of_created_at retweeted_timestamp_utc retweet_created_at retweeted_status_created_at
    via_id
    quote_of_id quoted_status_id_str quoted_status_id referenced_tweets.quoted.id quoted_id
        quoted_tweet_id quote_tweet_id quoted_tweet_tweetid quoted_uri
    quote_of_author_id quoted_user_id quoted_status_user_id quoted_user_did
    quote_of_author_handle quoted_username quoted_screen_name quoted_user quoted_author
        quoted_user_handle
    quote_of_created_at quoted_timestamp_utc quoted_created_at
    quote_of_text quoted_text
    reply_to_id in_reply_to_status_id_str in_reply_to_status_id reply_to_status_id in_reply_to_id
        referenced_tweets.replied_to.id in_reply_to_tweet_id to_tweetid to_post_uri
    reply_to_author_id in_reply_to_user_id_str in_reply_to_user_id reply_to_user_id
        in_reply_to_account_id to_userid to_user_did
    reply_to_author_handle in_reply_to_screen_name in_reply_to_username reply_to_screen_name
        to_username replied_user
    edit_of_id
    edit_history edit_history_tweet_ids
    mention_ids mentioned_ids mentions_user_id mentioned_user_dids
    mentions entities.mentions mentioned_names mentions_screen_name mentioned_user_handles
    hashtags entities.hashtags
    has_url
    urls entities.urls urls_expanded_url urls_url links
    has_media
    media attachments.media_keys media_urls media_url images photos
    videos
    repost_count retweet_count public_metrics.retweet_count public_metrics.repost_count
        retweets_count reblogs_count retweets reposts
    like_count favorite_count public_metrics.like_count likes_count favourite_count likes
    sentiment
    embedded
    crawled
    author_name author_fullname user_display_name name
    author_description user_description description
    author_follower_count author.public_metrics.followers_count user_followers_count
        user_followers author_followers followers_count follower_count
    author_following_count author.public_metrics.following_count user_friends_count user_friends
        author_following friends_count following_count
    author_post_count author.public_metrics.tweet_count user_statuses_count user_tweets
        statuses_count
    author_created_at user_timestamp_utc user_created_at account_created_at{_EVERY_KIND}"""),
    "accounts": _spellings(f"""
    account_id user_id author_id id_str id did
    handle screen_name username user_screen_name acct
    name display_name
    description bio
    all_handles
    has_description
    observed_from
    observed_to
    follower_count followers_count public_metrics.followers_count followers
    following_count friends_count public_metrics.following_count follows_count following friends
        follows
    post_count statuses_count public_metrics.tweet_count tweet_count posts_count tweets posts
    created_at account_created_at timestamp_utc joined{_EVERY_KIND}"""),
    "follows": _spellings(f"""
    followee_id followed_id following_id friend_id followee followed
    follower_id follower
    followee_handle followee_screen_name followee_username
    follower_handle follower_screen_name follower_username
    created_at followed_at{_EVERY_KIND}"""),
    "likes": _spellings(f"""
    liker_id liked_by account_id user_id
    post_id liked_post_id tweet_id status_id
    post_author_id author_id
    liked_at created_at {_TIMES}{_EVERY_KIND}"""),
    "spans": _spellings(f"""
    account_id user_id author_id id
    handle screen_name username
    observed_from
    observed_to
    status{_EVERY_KIND}"""),
}

LIST_OWNER = _spellings("""
    id user_id account_id id
    handle screen_name username handle user
""")
"""Beside a column of followers or of followees, the account whose list it is."""

VAGUE_ENDS = frozenset({"source", "target", "src", "dst", "from", "to", "node1", "node2"})
"""Names for the ends of an edge that do not say who follows whom."""

X_WORDS = ("tweet", "screenname", "statusid", "twarc", "publicmetrics")
"""Only X's tables have these in their column names."""


@dataclass(frozen=True)
class Tool:
    """A program whose tables need more than the usual spellings."""

    name: str
    signature: tuple[str, ...]
    """Columns that only this program writes together."""
    platform: str | None = None
    spellings: dict[str, str] = field(default_factory=dict)
    """These take the place of the usual ones."""


OTHER = Tool("", ())
TWARC = Tool("twarc-csv", ("referenced_tweets.retweeted.id", "author.username"), "x")
RTWEET = Tool("rtweet", ("status_id", "is_retweet", "retweet_status_id"), "x")
MINET_X = Tool(
    "minet",
    ("timestamp_utc", "user_screen_name", "retweeted_id"),
    "x",
    {"author_name": "user_name", "fetched_at": ""},
)
MINET_BLUESKY = Tool(
    "minet",
    ("uri", "user_did", "original_text"),
    "bluesky",
    {
        "text": "original_text",
        "lang": "user_langs",
        "fetched_at": "",
        "reposter_id": "repost_by_user_did",
        "reposter_handle": "repost_by_user_handle",
        "reposted_at": "repost_timestamp_utc",
    },
)
MIDMOD = Tool("midmod", ("post_id", "is_repost", "embedded", "crawled"))
MIDMOD_ACCOUNTS = Tool("midmod", ("account_id", "has_description", "observed_from"))
TOOLS = (
    TWARC,
    RTWEET,
    MINET_X,
    MINET_BLUESKY,
    Tool("minet", ("did", "handle", "starter_packs"), "bluesky", {"fetched_at": ""}),
    Tool("4CAT", ("thread_id", "body", "author", "is_retweet"), "x"),
    MIDMOD,
    MIDMOD_ACCOUNTS,
)

KNOWN_NAMES = VAGUE_ENDS.union(*(names for kind in SPELLINGS.values() for names in kind.values()))
