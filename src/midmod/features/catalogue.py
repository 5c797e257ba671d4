"""The names and meanings of the paper's 55 features and of the baselines' features."""

from dataclasses import dataclass

SIDES = ("followee", "follower")


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    group: str
    meaning: str


_ROWS = """
Network | follower_count | followers | From the profile, else the follow graph
Network | following_count | accounts followed | From the profile, else the follow graph
Network | follower_ratio | followers per account followed | Followers over accounts followed, or over 1 if there are none
Interaction | lifetime_posts_per_day | lifetime posts a day | The profile's post count over the account's age
Interaction | lifetime_reposts_per_day | lifetime reposts a day | Lifetime posts a day, times the observed share of reposts
Interaction | posts_per_day | posts a day | Posts and reposts over the observed days
Interaction | directed_share | share of posts aimed at someone | Originals that reply to or mention another account
Interaction | mentioning_share | share of posts naming someone | All posts that name another account, reposts and quotes included
Interaction | interacted | has interacted with the other | Has mentioned, replied to, quoted or reposted the other account of the pair
Interaction | mentions_per_day | times named a day | Posts that name the account, reposts and quotes included
Interaction | direct_mentions_per_day | mentions received a day | Originals that mention or reply to the account
Interaction | reposted_share | share of posts reposted | Originals with at least one repost or quote
Interaction | liked_share | share of posts liked | Originals with at least one like
Interaction | hashtag_share | share of posts with a hashtag | Of originals
Interaction | url_share | share of posts with a link | Of originals
Interaction | media_share | share of posts with media | Of originals
Interaction | repost_hashtag_share | share of reposts with a hashtag | Of reposts
Interaction | repost_url_share | share of reposts with a link | Of reposts
Interaction | repost_media_share | share of reposts with media | Of reposts
Interaction | has_description | has a profile description | From the profile
Semantic | has_keyword | has posted on the topic | Any post or repost with one of the topic's keywords
Semantic | positive_share | share of positive posts | VADER compound score of 0.05 or more
Semantic | negative_share | share of negative posts | VADER compound score of -0.05 or less
Temporal | period_post_share | share of posts in the period | Of all its posts, those in this part of the day
Temporal | period_repost_share | share of reposts in the period | Of its reposts, those in this part of the day
Temporal | period_reposted_share | share reposted in the period | Of its originals in this part of the day, those reposted
Temporal | period_repost_delay | hours to first repost | Mean hours from its originals in this part of the day to their first repost
Guille | activity | activity | Posts an hour, at most 1
Guille | mention_rate | mention rate | Times named a month over 200, at most 1
"""  # noqa: E501

_OF_ACCOUNTS = [
    Feature(name, label, group, meaning)
    for group, name, label, meaning in (row.split(" | ") for row in _ROWS.strip().split("\n"))
]
_OF_PAIRS = [
    Feature(
        "homogeneity",
        "Shared connections",
        "Interaction",
        "Jaccard overlap of the two accounts' followers and followees taken together",
    ),
    Feature(
        "mention_homogeneity",
        "Shared mentions",
        "Guille",
        "Jaccard overlap of the studied accounts that the two have named",
    ),
    Feature(
        "past_diffusions",
        "Past reposts",
        "Baseline",
        "How often the follower has passed on the followee's posts, on any topic",
    ),
    Feature(
        "recent_diffusions",
        "Recent reposts",
        "Baseline",
        "Past reposts, each counting half as much for every 180 days of its age",
    ),
]

FEATURES = {
    feature.name: feature
    for feature in (
        *(
            Feature(f"{side}_{own.name}", f"{side.title()}: {own.label}", own.group, own.meaning)
            for side in SIDES
            for own in _OF_ACCOUNTS
        ),
        *_OF_PAIRS,
    )
}

PAPER = tuple(name for name, one in FEATURES.items() if one.group not in ("Guille", "Baseline"))
"""Osho, Goodman and Amariucai (2020), table 2."""

_SHARED_WITH_GUILLE = ("mentioning_share", "interacted", "has_keyword", "period_post_share")
GUILLE = (
    *(name for name, one in FEATURES.items() if one.group == "Guille"),
    *(f"{side}_{name}" for side in SIDES for name in _SHARED_WITH_GUILLE),
)
"""Guille, Hacid and Favre (2013). Their receptivity is the share of posts in the period.

A repost counts as a mention, as "RT @name" did in their data. That makes a stronger baseline.
"""

PAST_COUNT = ("past_diffusions", "recent_diffusions")
EVERY = (*PAPER, *(name for name in FEATURES if name not in PAPER))
"""The paper's come first."""
