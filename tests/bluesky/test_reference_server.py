"""The crawler against Bluesky's own PDS and AppView. run.sh starts them."""

import json
import os
from pathlib import Path

import pytest

from midmod import Study
from tests.bluesky.seeding import PASSWORD, Seeder
from tests.crawl.crawls import raw_posts, raw_text, stored
from tests.crawl.world import community

pytestmark = pytest.mark.bluesky


@pytest.fixture(scope="module")
def world():
    """The hub's 106 followers and 130 recent posts each take two pages."""
    world = community(size=160, posts_each=1, hub_posts=130)
    original = world["hub"].posts[0]
    world.post("user1", 0.05, "a quote ☕", quote_of=original)
    world.post("user2", 0.05, "a reply", reply_to=original)
    for name, state in [("shy", "protected"), ("gone", "deactivated"), ("banned", "suspended")]:
        world[name].state = state
        world.follow(name, "hub")
        world.follow("hub", name)
        world.post(name, 1, f"words of {name}")
    world.post("user3", 0.04, repost_of=world["shy"].posts[0])
    world.post("user4", 0.04, "quoting someone", quote_of=world["shy"].posts[0])
    world.post("user5", 0.04, "answering someone", reply_to=world["shy"].posts[0])
    return world


@pytest.fixture(scope="module")
def seeder(world):
    seeder = Seeder(**json.loads(Path(os.environ["MIDMOD_BLUESKY_ADDRESSES"]).read_text()))
    seeder.seed(world)
    return seeder


@pytest.fixture(autouse=True)
def only_this_server(seeder, monkeypatch):
    monkeypatch.setenv("BLUESKY_SERVER", seeder.pds)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.delenv("BLUESKY_APP_PASSWORD", raising=False)


def assert_study_equals(world, seeder, folder):
    def uri(post):
        if post and post.author.state != "active":
            return "hidden"
        return post and seeder.references[post]["uri"]

    def masked(post_id):
        return "hidden" if post_id and "hidden.invalid" in post_id else post_id

    def time(moment):
        return moment.isoformat(timespec="milliseconds")

    public = [
        post for post in world.recent_posts() if "hidden" not in map(uri, (post, post.repost_of))
    ]
    assert {
        (
            *(row["post_id"], row["author_id"], time(row["created_at"])),
            *map(masked, (row["repost_of_id"], row["quote_of_id"], row["reply_to_id"])),
            None if row["is_repost"] else row["text"],
        )
        for row in stored(folder, "posts")
        if not row["embedded"]
    } == {
        (
            *(uri(post), seeder.dids[post.author], time(post.time)),
            *map(uri, (post.repost_of, post.quote_of, post.reply_to)),
            None if post.repost_of else post.text,
        )
        for post in public
    }
    assert set(raw_posts(folder).values()) == {1}
    assert {(row["followee_id"], row["follower_id"]) for row in stored(folder, "follows")} == {
        (seeder.dids[followee], seeder.dids[follower])
        for followee, follower in world.follows()
        if followee.state == follower.state == "active"
    }
    active = [account for account in world.accounts.values() if account.state == "active"]
    profiles = [row for row in stored(folder, "accounts") if row["post_count"] is not None]
    assert {(row["account_id"], row["handle"], row["description"]) for row in profiles} == {
        (seeder.dids[account], f"{account.name}.test", f"About {account.name}")
        for account in active
    }
    assert not stored(folder, "rejected")
    for trace in (seeder.dids[world["shy"]], "shy.test", "words of"):
        assert trace not in raw_text(folder)


def test_the_study_equals_what_was_seeded_and_a_later_run_adds_the_new(world, seeder, tmp_path):
    study, names = Study(tmp_path), "hub.test,shy.test,gone.test,banned.test,nobody.test"
    first = study.crawl("bluesky", names, server=seeder.appview)
    assert_study_equals(world, seeder, tmp_path)
    skipped = dict.fromkeys(["hidden", "deactivated", "suspended", "not found"], 1)
    assert first.statuses == {"complete": 160, **skipped}

    seeder.create_account(world["newcomer"])
    world.follow("newcomer", "hub")
    seeder.follow(world["newcomer"], world["hub"])
    for name in ("newcomer", "hub"):
        seeder.publish(post := world.post(name, 0, "news"))
    seeder.wait_for(post)
    second = study.crawl("bluesky", names, server=seeder.appview)
    assert_study_equals(world, seeder, tmp_path)
    assert second.requests < first.requests / 2
    assert study._corpus().facts.studied == 161


def test_a_search_with_a_login(world, seeder, tmp_path, monkeypatch):
    monkeypatch.setenv("BLUESKY_HANDLE", "user1.test")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", PASSWORD)
    summary = Study(tmp_path).crawl(
        "bluesky", topic="tea", sample=9, depth=0, server=seeder.appview
    )
    drinkers = {seeder.dids[post.author] for post in world.recent_posts() if "tea" in post.text}
    assert summary.accounts == 9 and set(summary.table["account_id"].to_pylist()) <= drinkers


def test_via_names_the_repost_through_which_one_came(world, seeder, tmp_path):
    earlier = next(post for post in world["user6"].posts if post.repost_of)
    name = next(
        account.name
        for account in reversed(world["hub"].followers)
        if all(post.repost_of is not earlier.repost_of for post in account.posts)
    )
    seeder.publish(later := world.post(name, 0, repost_of=earlier.repost_of), via=earlier)
    seeder.wait_for(later)
    Study(tmp_path).crawl("bluesky", f"{name}.test", depth=0, via=True, server=seeder.appview)
    assert {
        (row["post_id"], row["via_id"]) for row in stored(tmp_path, "posts") if row["via_id"]
    } == {(seeder.references[later]["uri"], seeder.references[earlier]["uri"])}
