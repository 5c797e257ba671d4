"""Each studied account's own features at a cutoff. NaN is what the input cannot supply."""

import numpy as np

from midmod.corpus.scope import Scope
from midmod.features import activity as columns
from midmod.features.activity import Activity, Evidence, partitions
from midmod.runtime.arrays import Array, Floats
from midmod.runtime.clock import DAY

_SHARES = {
    "liked_share": columns.LIKED,
    "hashtag_share": columns.HASHTAG,
    "url_share": columns.URL,
    "media_share": columns.MEDIA,
    "repost_hashtag_share": columns.HASHTAG + columns.OF_REPOSTS,
    "repost_url_share": columns.URL + columns.OF_REPOSTS,
    "repost_media_share": columns.MEDIA + columns.OF_REPOSTS,
    "positive_share": columns.POSITIVE,
    "negative_share": columns.NEGATIVE,
}
# Guille's constants are for a month of 30.4 days.
_GUILLE_MENTIONS_PER_DAY = 200 / 30.4


def account_features(scope: Scope, activity: Activity) -> dict[str, Floats]:
    """By name, a value for each account, or for the temporal ones a row of four."""
    items, reposts, reposted, timed, delay = np.moveaxis(activity.by_period, 2, 0)
    all_items, all_reposts = items.sum(1), reposts.sum(1)
    originals = all_items - all_reposts
    true, known = np.moveaxis(activity.shares, 2, 0)
    began = np.maximum(scope.corpus.accounts.observed_from[: len(items)], scope.since)
    days = np.maximum((scope.cutoff - began) / DAY, 1)
    named, mentioned = activity.received.T / days
    # With no text and no replies, who names whom is unknown and not zero.
    if_naming_known = 1.0 if known[:, columns.DIRECTED].any() else np.nan
    directed = true[:, columns.DIRECTED] * if_naming_known
    profile = _profile_features(scope)
    features = {
        **profile,
        **{name: _ratio(true[:, share], known[:, share]) for name, share in _SHARES.items()},
        "lifetime_reposts_per_day": profile["lifetime_posts_per_day"]
        * _ratio(all_reposts, all_items),
        "posts_per_day": all_items / days,
        "directed_share": _ratio(directed, originals),
        "mentioning_share": _ratio(true[:, columns.NAMING], all_items),
        "mentions_per_day": named,
        "direct_mentions_per_day": mentioned * if_naming_known,
        "reposted_share": _ratio(reposted.sum(1), originals),
        "period_post_share": _ratio(items, all_items[:, None]),
        "period_repost_share": _ratio(reposts, all_reposts[:, None]),
        "period_reposted_share": _ratio(reposted, items - reposts),
        "period_repost_delay": _ratio(delay, timed),
        "activity": np.minimum(all_items / days / 24, 1),
        "mention_rate": np.minimum(named / _GUILLE_MENTIONS_PER_DAY, 1),
    }
    return {name: values.astype(np.float32) for name, values in features.items()}


def _ratio(part: Array, whole: Array) -> Floats:
    ratio: Floats = part / np.where(whole > 0, whole, np.nan)
    return ratio


def _profile_features(scope: Scope) -> dict[str, Floats]:
    profiles, studied = scope.corpus.accounts, slice(scope.corpus.facts.studied)

    def stated_or_counted(stated: Floats, ends: Array) -> Floats:
        counted = np.bincount(ends, minlength=studied.stop)[studied] if len(ends) else np.nan
        return np.where(np.isnan(stated[studied]), counted, stated[studied])

    followers = stated_or_counted(profiles.follower_count, scope.follows.followee)
    following = stated_or_counted(profiles.following_count, scope.follows.follower)
    # An undated profile was read no earlier than the newest account was made. The end of the
    # posts would be a closer guess, but it lies in the future.
    undated = np.fmax.reduce(profiles.created[np.isnan(profiles.fetched)], initial=scope.cutoff)
    age = np.nan_to_num(profiles.fetched[studied], nan=undated) - profiles.created[studied]
    return {
        "follower_count": followers,
        "following_count": following,
        "follower_ratio": followers / np.maximum(following, 1),
        "lifetime_posts_per_day": profiles.post_count[studied] / np.maximum(age / DAY, 1),
        "has_description": profiles.has_description[studied],
    }


def keyword_users(scope: Scope, evidence: Evidence) -> Floats:
    """The one account feature that depends on the topic."""
    has_keyword = np.zeros(scope.corpus.facts.studied, np.float32)
    for part in partitions(scope.post_range()):
        counted = scope.on_topic[part] & evidence.kept_items(scope, part)
        has_keyword[scope.corpus.posts.author[part][counted]] = 1
    return has_keyword
