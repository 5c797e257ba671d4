"""The figures of Osho, Goodman and Amariucai (2020), to set beside a study's own."""

DIFFERENT_DATA = (
    "The paper's figures are from its own Twitter collection, not from this data, so a gap does "
    "not show that either model is better."
)

TABLE_1 = [
    dict(zip(("topic", "event_type", "accounts", "edges", "posts"), row, strict=True))
    for row in (
        ("Health benefits of coffee", "informative", 50_919, 1_100_270, 2_958_382),
        ("Mental health", "informative", 29_362, 3_224_330, 4_030_412),
        ("2018 Kansas general elections", "trending", 15_339, 2_509_255, 24_188_962),
        ("Government shutdown", "trending", 12_581, 2_549_136, 14_513_377),
    )
]

SCORES = {
    "informative": {
        "paper": {"precision": 0.91, "recall": 0.96, "f1": 0.93, "auc": 0.98},
        "paper-top15": {"precision": 0.87, "recall": 0.94, "f1": 0.91, "auc": 0.96},
        "paper-top10": {"f1": 0.87, "auc": 0.94},
        "guille": {"f1": 0.86, "auc": 0.94},
        "forest": {"auc": 0.99},
    },
    "trending": {
        "paper": {"precision": 0.87, "recall": 0.84, "f1": 0.86, "auc": 0.94},
        "paper-top15": {"precision": 0.89, "recall": 0.90, "f1": 0.89, "auc": 0.96},
        "paper-top10": {"f1": 0.88, "auc": 0.94},
        "guille": {"f1": 0.88, "auc": 0.95},
        "forest": {"auc": 0.99},
    },
}
"""Tables 3 and 4, and the forest of section 4.3."""

FOLLOWER_SHARE = {"informative": 0.4, "trending": 0.2}

TABLE_5 = {
    "informative": (
        "follower_url_share",
        "followee_period_repost_share",
        "followee_lifetime_posts_per_day",
        "follower_period_reposted_share",
        "homogeneity",
        "follower_repost_media_share",
        "followee_reposted_share",
        "followee_period_post_share",
        "followee_period_reposted_share",
        "follower_repost_hashtag_share",
        "follower_period_repost_share",
        "followee_repost_hashtag_share",
        "followee_repost_url_share",
        "followee_posts_per_day",
        "follower_lifetime_reposts_per_day",
    ),
    "trending": (
        "homogeneity",
        "follower_interacted",
        "followee_follower_count",
        "followee_liked_share",
        "followee_mentions_per_day",
        "followee_period_repost_share",
        "followee_lifetime_posts_per_day",
        "followee_interacted",
        "followee_url_share",
        "followee_reposted_share",
        "followee_mentioning_share",
        "followee_posts_per_day",
        "followee_direct_mentions_per_day",
        "follower_direct_mentions_per_day",
        "follower_lifetime_posts_per_day",
    ),
}
"""Under midmod's names for the features."""
