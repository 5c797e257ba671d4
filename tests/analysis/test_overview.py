"""``info`` counts what is there, and names each way in which a collection would mislead."""

import pytest

from tests.studies import add_rows, at, follow, post

ACCOUNTS = 24
WORDS = ["budget", "garden", "winter", "school", "river"]


def timelines(days=range(10), text="the {word} and you"):
    """Each account posts daily, and reposts the account before it."""
    posts = []
    for day in days:
        for n in range(ACCOUNTS):
            said = text.format(word=WORDS[(n + day) % 5])
            posts.append(post(f"{day}-{n}", f"a{n}", at(day, n), said, repost_count=4))
            reposter = f"a{(n + 1) % ACCOUNTS}"
            posts.append(post(f"r{day}-{n}", reposter, at(day, n + 0.5), repost_of_id=f"{day}-{n}"))
    return posts


RING = [follow(f"a{(n + 1) % ACCOUNTS}", f"a{n}") for n in range(ACCOUNTS)]
TURNED = [follow(row["followee_id"], row["follower_id"]) for row in RING]


def test_a_sound_collection(tmp_path):
    extra = [
        post("q", "a1", at(1), quote_of_id="e", reply_to_id="0-0"),
        post("e", "a2", at(0, 5), embedded=True),
    ]
    info = add_rows(tmp_path, posts=timelines() + extra, follows=RING[6:] + RING[6:]).info()
    assert (info.posts, info.reposts, info.quotes, info.replies) == (481, 240, 1, 1)
    assert (info.embedded_posts, info.authors, info.follows) == (1, 24, 18)
    assert (info.first_post, info.last_post) == (at(0), at(9, 23.5))
    assert (info.explained_share, info.captured_share) == (0.75, 0.25)
    assert list(info.problems) == ["missing_columns"]
    assert "media, like counts" in info.problems["missing_columns"]


EARLY = [row | {"created_at": at(0)} if row["post_id"][:2] == "r5" else row for row in timelines()]
LATE = [row for row in timelines() if row["author_id"] != "a3" or row["created_at"] > at(5)]
LATE = [row | {"repost_of_author_id": "a3"} if row["post_id"] == "r0-3" else row for row in LATE]
PROTECTED = [{"account_id": "shy", "status": "protected"}]

CASES = {
    "reversed_graph": ({"follows": TURNED}, "0% fit it as given and 100%"),
    "unexplained_reposts": ({"follows": RING[:6]}, "75% of the reposts"),
    "no_graph": ({"follows": [follow("1", "2")]}, "name accounts alike"),
    "no_reposts": ({"posts": timelines()[::2]}, "No post is a repost"),
    "no_posts": ({"posts": []}, "no posts"),
    "unobserved_accounts": ({"follows": [*RING, follow("z", "a1")]}, "1 of the 25 accounts"),
    "incomplete_timelines": ({"spans": PROTECTED}, "1 protected"),
    "late_timelines": ({"posts": LATE}, "timelines of 1 studied"),
    "time_gaps": ({"posts": timelines([0, 1, 2, 6, 7, 8])}, "2020-01-08 23:30 UTC to 2020-01-12"),
    "early_reposts": ({"posts": EARLY}, "24 of 240 reposts"),
    "keyword_collection": ({"posts": timelines(text="the #Vote {word}")}, "contain 'vote'"),
    "not_english": ({"posts": timelines(text="el {word} de la que")}, "about 0%"),
}


@pytest.mark.parametrize("problem", CASES)
def test_what_would_mislead(tmp_path, problem):
    tables, words = CASES[problem]
    info = add_rows(tmp_path, **{"posts": timelines(), "follows": RING} | tables).info()
    assert words in info.problems[problem]
    assert info.problems[problem] in info.to_dict()["notes"]


def test_weekends_are_no_gaps(tmp_path):
    posts = timelines(day for day in range(35) if day % 7 < 5)
    assert "time_gaps" not in add_rows(tmp_path, posts=posts, follows=RING).info().problems
