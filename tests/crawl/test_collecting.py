import asyncio
import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from midmod import Study
from midmod.cli import main
from midmod.errors import InputError, MidmodError
from tests.crawl.crawls import (
    Internet,
    crawl,
    each_once,
    is_timeline_of,
    on,
    raw_lines,
    raw_list_entries,
    raw_posts,
    raw_text,
    spans,
    stored,
)
from tests.crawl.platforms import PASSWORD
from tests.crawl.servers import Answer, html
from tests.crawl.world import World


def taken(summary):
    rows = summary.table.to_pylist()
    return {row["handle"].split("@")[0].split(".")[0] for row in rows if row["observed_to"]}


def test_the_study_equals_the_platform(server, tmp_path):
    world = server.world
    summary = crawl(server, tmp_path, imported=True)

    posts = [post for post in stored(tmp_path, "posts") if not post["embedded"]]
    assert sorted(
        (post["post_id"], post["author_id"], post["created_at"], post["repost_of_id"])
        for post in posts
    ) == sorted(
        (
            server.post_id(post),
            server.account_id(post.author),
            post.time,
            post.repost_of and server.post_id(post.repost_of),
        )
        for post in world.recent_posts()
    )
    assert {(row["followee_id"], row["follower_id"]) for row in stored(tmp_path, "follows")} == {
        tuple(map(server.account_id, pair)) for pair in world.follows()
    }
    end = summary.observed_to
    periods = [(row["observed_from"], row["observed_to"]) for row in stored(tmp_path, "spans")]
    assert periods == [(end - timedelta(days=30), end)] * 12
    assert not stored(tmp_path, "rejected")
    assert (summary.accounts, summary.posts) == (12, len(posts))
    assert summary.requests == len(server.calls)


@on("bluesky")
@pytest.mark.parametrize(("depth", "expected"), [(0, "a"), (1, "ab"), (2, "abc")])
def test_depth_counts_followers_only(server, tmp_path, depth, expected):
    server.world = World()
    for follower, followee in ("ba", "cb", "dc", "az"):
        server.world.follow(follower, followee)
    assert taken(crawl(server, tmp_path, "a", depth=depth)) == set(expected)


@on("bluesky")
def test_a_capped_sample_is_dense_and_repeatable(server, tmp_path):
    server.world = world = World()
    server.page_size = 100
    friends = [f"friend{number}" for number in range(10)]
    for name in [*friends, *(f"loner{number}" for number in range(30))]:
        world.follow(name, "hub")
    for name in friends:
        for other in friends:
            world.follow(name, other)

    summary = crawl(server, tmp_path / "a", max_accounts=20)

    # A random 19 of the 40 would hold all ten friends once in 9,000 draws.
    assert taken(summary) >= {"hub", *friends}
    assert (summary.accounts, summary.left_out) == (20, 21)
    assert raw_lines(tmp_path / "a", "span")[0]["accounts_left_out"] == 21
    assert taken(crawl(server, tmp_path / "b", max_accounts=20)) == taken(summary)
    assert taken(crawl(server, tmp_path / "a", max_accounts=20)) == taken(summary)


def test_capped_timelines_and_lists_are_recorded_and_can_be_extended(server, tmp_path):
    hub = server.world["hub"]
    summary = crawl(server, tmp_path, depth=0, max_posts=15, max_follows=3)

    assert spans(server, tmp_path, "hub") == [(hub.posts[14].time, summary.observed_to, "capped")]
    assert raw_posts(tmp_path) == each_once(server, hub.posts[:15])
    (row,) = summary.table.to_pylist()
    assert (row["followers"], row["followers_status"]) == (3, "capped")

    (row,) = crawl(server, tmp_path, depth=0, days=42).table.to_pylist()
    assert raw_posts(tmp_path) == each_once(server, hub.posts[:26])
    assert row["observed_to"] - row["observed_from"] == timedelta(days=42)
    assert spans(server, tmp_path, "hub")[-1][0] == row["observed_from"]
    assert raw_list_entries(tmp_path) == len(hub.followers)
    assert row["followers_status"] == "complete"


def test_a_later_run_fetches_only_what_is_new(server, tmp_path):
    world = server.world
    first = crawl(server, tmp_path)
    world.post("hub", 0)
    world.post("newcomer", 3)
    world.follow("newcomer", "hub")
    server.calls.clear()

    second = crawl(server, tmp_path)

    assert raw_posts(tmp_path) == each_once(server, world.recent_posts())
    assert raw_list_entries(tmp_path) == 2 * len(world.follows())
    assert spans(server, tmp_path, "hub")[1] == (first.observed_to, second.observed_to, "complete")
    assert sum(is_timeline_of(server, "hub", call) for call in server.calls) == 1
    assert sum("ollow" in call.path for call in server.calls) == 2


@on("bluesky")
def test_a_run_from_other_accounts_keeps_the_earlier_ones_observed(server, tmp_path):
    crawl(server, tmp_path, ["user1"], depth=0)
    assert taken(crawl(server, tmp_path, ["user2"], depth=0, max_accounts=1)) == {"user1", "user2"}


def test_accounts_that_are_not_shown_are_counted_and_skipped(server, tmp_path):
    for name, state in [("user1", "deleted"), ("user2", "suspended"), ("user3", "protected")]:
        server.world[name].state = state

    summary = crawl(server, tmp_path, ["hub", "user1", "user2", "user3"], depth=0)

    closed = "hidden" if server.platform == "bluesky" else "protected"
    assert summary.statuses == {"complete": 1, "not found": 1, "suspended": 1, closed: 1}
    assert "(suspended)" in summary.notes[0]
    assert [line["observed_to"] for line in raw_lines(tmp_path, "span") if line["observed_to"]] == [
        summary.observed_to.isoformat().replace("+00:00", "Z")
    ]


def test_an_account_deleted_in_mid_crawl_is_not_read_as_silent(server, tmp_path):
    def delete(call):
        if is_timeline_of(server, "user1", call):
            server.world["user1"].state = "deleted"

    server.fault = delete
    crawl(server, tmp_path, ["hub", "user1"], depth=0)
    assert spans(server, tmp_path, "user1") == [(None, None, "not found")]


def test_no_usable_account_is_an_error_that_names_it(server, tmp_path):
    server.world["hub"].state = "deleted"
    with pytest.raises(InputError, match=r"hub.* \(not found\)"):
        crawl(server, tmp_path)


@on("bluesky")
def test_nothing_of_a_no_unauthenticated_account_is_kept(server, tmp_path):
    world = server.world
    world["shy"].state = "protected"
    world.follow("shy", "hub")
    world.follow("hub", "shy")
    secret = world.post("shy", 3, "coffee for members")
    world.post("hub", 2, repost_of=secret)
    public = [world.post("hub", 1, quote_of=secret), world.post("hub", 1, reply_to=secret)]

    crawl(server, tmp_path, ["hub", "shy"], topic="members", depth=1, imported=True)

    assert "shy" not in raw_text(tmp_path) and "for members" not in raw_text(tmp_path)
    assert {post["post_id"] for post in stored(tmp_path, "posts")} >= {*map(server.post_id, public)}


@on("mastodon")
def test_private_mastodon_posts_are_not_kept(server, tmp_path):
    world = server.world
    private = world.post("hub", 3, "secret", visibility="private")
    world.post("hub", 3, "secret", visibility="direct")
    world.post("hub", 2, repost_of=private)
    quote = world.post("hub", 1, quote_of=private, visibility="unlisted")
    crawl(server, tmp_path, depth=0)
    assert "secret" not in raw_text(tmp_path) and server.post_id(private) not in raw_text(tmp_path)
    assert server.post_id(quote) in raw_posts(tmp_path)


@on("mastodon")
def test_mastodon_accounts_are_read_from_their_home_servers(server, tmp_path):
    world = server.world
    world["user1"].domain, world["user2"].domain = "other.example", "split.example"
    world["user1"].hides_lists = True

    def webfinger(call):
        link = {"rel": "self", "href": "https://web.split.example/users/user2"}
        if call.host == "split.example":
            return Answer({"links": [link]}) if "webfinger" in call.path else html(404)
        return None

    server.fault = webfinger
    summary = crawl(server, tmp_path, depth=3, network=Internet(server).network(), imported=True)

    authors = {post["author_id"] for post in stored(tmp_path, "posts")}
    assert authors >= {"hub@home.example", "user1@other.example", "user2@split.example"}
    assert authors <= set(map(server.account_id, world.accounts.values()))
    rows = {row["account_id"]: row for row in summary.table.to_pylist()}
    assert rows["user1@other.example"]["following_status"] == "hidden"


def test_a_topic_gives_a_random_sample_of_its_authors(server, tmp_path):
    def sample(folder, random_state):
        options = {"topic": "Tea*", "sample": 3, "depth": 0, "random_state": random_state}
        return taken(crawl(server, tmp_path / folder, [], **options))

    first = sample("a", 0)
    assert len(first) == 3 and first <= {post.author.name for post in server.search("tea")}
    assert sample("b", 1) != first
    server.world.post("latecomer", 0, "tea")
    assert sample("a", 0) == first


@on("bluesky")
def test_a_search_logs_in_and_refreshes_an_expired_token(server, tmp_path, monkeypatch):
    server.needs_login = True
    with pytest.raises(MidmodError, match="BLUESKY_APP_PASSWORD"):
        crawl(server, tmp_path, [], topic="coffee", depth=0)

    def expire(call):
        if call.get("cursor") and not any("refresh" in past.path for past in server.calls):
            server.valid_token = None

    server.fault = expire
    monkeypatch.setenv("BLUESKY_HANDLE", "me.test")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", PASSWORD)
    summary = crawl(server, tmp_path, [], topic="coffee", depth=0)

    assert taken(summary) == {post.author.name for post in server.search("coffee")}
    methods = [call.path.rsplit(".", 1)[-1] for call in server.calls if call.token or call.body]
    assert set(methods) == {"createSession", "refreshSession", "searchPosts"}
    assert methods.count("createSession") == 1


@on("bluesky")
def test_it_runs_inside_a_notebooks_event_loop(server, tmp_path):
    async def cell():
        return crawl(server, tmp_path, depth=0)

    assert "<table>" in asyncio.run(cell())._repr_html_()


@on("bluesky")
def test_the_command(server, tmp_path):
    names = ["--accounts", "\u202a@Hub.test\u202c, https://bsky.app/profile/user1.test/"]
    arguments = ["crawl", str(tmp_path), "bluesky", *names, "--server", server.url, "--depth", "0"]
    result = CliRunner().invoke(main, [*arguments, "--json"])
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["statuses"] == {"complete": 2}


def test_a_dry_run_estimates_without_a_request_or_a_folder(server, tmp_path):
    options = {"max_accounts": 10, "max_follows": 80, "max_posts": 40, "max_cost": None}
    estimate = crawl(server, tmp_path / "new", dry_run=True, **options)
    assert estimate.requests == {"bluesky": 31, "x": 31, "mastodon": 40}[server.platform]
    assert estimate.cost == pytest.approx(19.1 if server.platform == "x" else 0)
    assert not server.calls and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("platform", "options", "message"),
    [
        ("myspace", {}, "bluesky, mastodon or x"),
        ("bluesky", {"accounts": ""}, "Say where to start"),
        ("bluesky", {"accounts": "alice"}, "alice.bsky.social"),
        ("x", {"accounts": "not-a-name"}, "does not name an account"),
        ("mastodon", {"accounts": "a@b/c"}, "does not name an account"),
        ("bluesky", {"days": float("nan")}, "--days"),
        ("bluesky", {"depth": -1}, "--depth"),
        ("bluesky", {"accounts": "a.test,b.test", "max_accounts": 1}, "Raise it"),
        ("bluesky", {"server": "ftp://example.org"}, "--server"),
        ("bluesky", {"server": "https://me:password@example.org"}, "without a name"),
        ("mastodon", {"via": True}, "--via"),
        ("x", {"accounts": "alice", "max_cost": float("inf")}, "--max-cost"),
    ],
)
def test_bad_options_are_refused(tmp_path, platform, options, message):
    with pytest.raises(InputError, match=message):
        Study(tmp_path).crawl(platform, **{"accounts": "a.test", "dry_run": True} | options)
