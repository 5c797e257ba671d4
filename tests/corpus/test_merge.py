import pickle

import numpy as np
import pyarrow as pa
import pytest

from midmod import InputError, Study
from midmod.corpus.columns import LIKE, QUOTE, REPLY, REPOST
from midmod.runtime.clock import NEVER, to_moment
from tests.studies import add_rows, at, follow, post, scope_of


def ids(corpus, accounts):
    return corpus.account_columns(accounts)["account_id"].to_pylist()


def post_ids(corpus, posts=None):
    return corpus.post_ids(
        np.arange(len(corpus.posts.time)) if posts is None else posts
    ).to_pylist()


def pairs(corpus, edges):
    return list(zip(ids(corpus, edges.followee), ids(corpus, edges.follower), strict=True))


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_copies_merge_field_by_field_and_the_latest_counts_win(tmp_path, order):
    copies = [
        post("1", "a", at(0), "text", like_count=9, repost_count=4, fetched_at=at(1)),
        post("1", "a", at(0), like_count=7, has_media=True, fetched_at=at(2), embedded=True),
    ]
    for name, copy in zip(order, copies, strict=True):
        corpus = scope_of(add_rows(tmp_path, name, posts=[copy])).corpus
    posts = corpus.posts
    assert (posts.like_count, posts.repost_count, posts.has_media) == ([7], [4], [1])
    assert posts.embedded.tolist() == [False]
    assert corpus.texts(np.array([0])).to_pylist() == ["text"]


def test_a_repost_that_names_no_post_is_linked_by_its_text(tmp_path):
    long = "A long post. " * 10
    by_a = {"is_repost": True, "repost_of_author_id": "a"}
    posts = [
        post("old", "a", at(0), "Vote"),
        post("new", "a", at(1), "Vote"),
        post("another's", "c", at(2), "Vote"),
        post("long", "a", at(3), long),
        post("of new", "b", at(4), "Vote", **by_a),
        post("clipped", "b", at(5), long[:100] + "…", **by_a),
        post("too early", "b", at(6), "Later", **by_a),
        post("later", "a", at(7), "Later"),
    ]
    corpus = scope_of(add_rows(tmp_path, posts=posts)).corpus
    assert post_ids(corpus, corpus.reactions.post) == ["new", "long", None]


def test_reactions_are_linked_by_id_handle_edit_and_chain(tmp_path):
    study = add_rows(
        tmp_path,
        accounts=[{"account_id": "1", "handle": "Ann"}],
        posts=[
            post("p", "1", at(0), "first", hashtags=["x"]),
            post("p2", "1", at(0, 1), "edited", edit_of_id="p"),
            post("r", "2", at(1), repost_of_id="p2"),
            post("rr", "3", at(2), repost_of_id="r"),
            post("q", "2", at(3), "look", quote_of_id="p", mentions=["@ann", "@nobody"]),
            post("c", "3", at(4), "no", reply_to_author_id="@ann"),
            post("g1", "2", at(5), "gone", repost_of_id="g", repost_of_author_id="1"),
            post("g2", "3", at(6), "gone", repost_of_id="g", repost_of_author_id="1"),
            post("self", "1", at(7), repost_of_id="p"),
        ],
        likes=[{"account_id": "3", "post_id": "p", "created_at": at(1, 1)}] * 2,
    )
    corpus = scope_of(study).corpus
    reactions, posts = corpus.reactions, corpus.posts
    assert reactions.kind.tolist() == [REPOST, LIKE, REPOST, QUOTE, REPLY, REPOST, REPOST]
    assert ids(corpus, reactions.author) == ["1"] * 7
    assert post_ids(corpus, reactions.post) == ["p", "p", "p", "p", None, None, None]
    assert post_ids(corpus, reactions.story) == ["p", "p", "p", "p", "c", "g1", "g1"]
    assert post_ids(corpus, reactions.via) == [None, None, "r", None, None, None, None]
    assert corpus.texts(np.arange(3)).to_pylist() == ["first"] * 3
    assert posts.has_hashtag.tolist() == [1, 1, 1, 0, 0, 0, 0, 1]
    assert np.diff(posts.address_start).tolist() == [0, 0, 0, 1, 1, 0, 0, 0]
    assert ids(corpus, posts.addressed) == ["1", "1"]


def test_reposts_that_name_each_other_have_no_original(tmp_path):
    posts = [post("1", "a", at(0), repost_of_id="2"), post("2", "b", at(1), repost_of_id="1")]
    assert scope_of(add_rows(tmp_path, posts=posts)).corpus.posts.original.tolist() == [-1, -1]


def test_a_bluesky_repost_with_and_without_its_own_id_is_one(tmp_path):
    record = "at://did:b/app.bsky.feed.repost/1"
    posts = [
        post(name, "did:b", at(1), platform="bluesky", repost_of_id="at://did:a/p")
        for name in ("did:b reposts at://did:a/p", record)
    ]
    assert post_ids(scope_of(add_rows(tmp_path, posts=posts)).corpus) == [record]


def test_deletions_remove_posts_likes_and_follows(tmp_path):
    study = add_rows(
        tmp_path,
        posts=[post("1", "a", at(0)), post("2", "b", at(0)), post("3", "c", at(0))],
        likes=[{"account_id": "b", "post_id": "1", "created_at": at(1), "record_id": "l"}],
        follows=[
            follow("b", "a", record_id="f1", created_at=at(-2)),
            follow("b", "a", fetched_at=at(-1)),
            follow("c", "a", record_id="f2", created_at=at(-2)),
            follow("c", "a", record_id="f3", created_at=at(3)),
        ],
        deletions=[{"record_id": name, "deleted_at": at(2)} for name in ("2", "l", "f1", "f2")],
    )
    scope = scope_of(study, as_of=at(4))
    assert post_ids(scope.corpus) == ["1", "3"]
    assert len(scope.corpus.reactions.time) == 0
    assert pairs(scope.corpus, scope.follows) == [("a", "c")]


def test_a_deleted_account_takes_what_it_had_made_with_it(tmp_path):
    gone, ann, bob = "did:gone", "did:ann", "did:bob"
    study = add_rows(
        tmp_path,
        accounts=[{"account_id": gone, "handle": "gone.example", "description": "Me"}],
        posts=[
            post("kept", ann, at(0)),
            post("bob's", bob, at(0, 1)),
            post("theirs", gone, at(1), "Words"),
            post("echo", ann, at(2), repost_of_id="theirs", repost_of_author_id=gone),
            post("their repost", gone, at(2), repost_of_id="kept"),
            post("came back", gone, at(5)),
        ],
        likes=[{"account_id": gone, "post_id": "kept", "created_at": at(1), "record_id": "l"}],
        follows=[follow(gone, ann), follow(ann, gone), follow(bob, ann)],
        deletions=[{"record_id": gone, "deleted_at": at(3)}],
    )
    scope = scope_of(study)
    assert post_ids(scope.corpus) == ["kept", "bob's", "echo", "came back"]
    assert post_ids(scope.corpus, scope.corpus.reactions.item) == ["echo"]
    assert pairs(scope.corpus, scope.follows) == [(ann, bob)]
    for what in ("posts", "accounts", "likes", "follows"):
        exported = str(study.export(what).to_arrow().to_pylist())
        assert not any(trace in exported for trace in ("Words", "gone.example", "'Me'"))
    assert study.export("likes").row_count == 0


def test_in_a_loop_of_reposts_each_repeats_the_author_of_the_one_that_it_names(tmp_path):
    named = {"a": "b", "b": "c", "c": "a", "d": "a", "e": "e"}
    posts = [post(own, own, at(0), repost_of_id=other) for own, other in named.items()]
    corpus = scope_of(add_rows(tmp_path, posts=posts)).corpus
    assert ids(corpus, corpus.posts.shared_author) == list(named.values())
    assert corpus.posts.original.tolist() == [-1] * 5
    assert post_ids(corpus, corpus.reactions.item) == list("abcd")


def test_the_runs_in_which_posts_are_linked_do_not_show(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)

    def some(kind, count):
        return f"{kind}{rng.integers(count)}"

    links = ("repost_of_id", "repost_of_id", "quote_of_id", "reply_to_id", "via_id")
    rows = {
        # Few distinct times, and links that point ahead, in loops and at absent posts.
        "posts": [
            post(f"p{number}", some("a", 9), at(int(rng.integers(40))), "Text")
            | {str(rng.choice(links)): some("p", 330), "mentions": [some("a", 12)] * (number % 3)}
            for number in range(300)
        ],
        "likes": [
            {"account_id": some("a", 9), "post_id": some("p", 330), "created_at": at(number // 2)}
            for number in range(90)
        ],
    }
    whole = scope_of(add_rows(tmp_path / "whole", **rows)).corpus
    monkeypatch.setattr("midmod.corpus.merge.links._RUN_ROWS", 7)
    monkeypatch.setattr("midmod.corpus.merge.stored.BATCH_ROWS", 11)
    pieced = scope_of(add_rows(tmp_path / "pieced", **rows)).corpus
    for ours, theirs in ((whole.posts, pieced.posts), (whole.reactions, pieced.reactions)):
        for name in type(ours).__annotations__:
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    originals = whole.posts.original[whole.posts.original >= 0]
    assert len(originals) > 50
    assert not whole.posts.is_repost[originals].any()


def test_platforms_ids_never_collide(tmp_path):
    rows = [post("1", "7", at(0), platform="x"), post("at://1", "did:7", at(1), platform="bluesky")]
    assert post_ids(scope_of(add_rows(tmp_path, "a", posts=rows)).corpus) == ["1", "at://1"]
    study = add_rows(tmp_path, "b", posts=[post("1", "7", at(2), platform="weibo")])
    corpus = scope_of(study).corpus
    assert post_ids(corpus) == ["x:1", "at://1", "weibo:1"]
    assert ids(corpus, corpus.posts.author) == ["x:7", "did:7", "weibo:7"]


def test_plain_accounts_are_observed_from_their_first_item_to_the_end(tmp_path):
    study = add_rows(
        tmp_path,
        posts=[post("1", "a", at(0)), post("2", "b", at(1)), post("3", "c", at(5))],
        follows=[follow("b", "a"), follow("c", "a"), follow("outsider", "a")],
    )
    for day, edges in ((3, [("a", "b")]), (9, [("a", "b"), ("a", "c")])):
        scope = scope_of(study, as_of=at(day))
        assert pairs(scope.corpus, scope.edges) == edges


def test_a_crawl_observes_only_its_last_unbroken_spans(tmp_path):
    def span(account, first, last):
        return {"account_id": account, "observed_from": at(first), "observed_to": at(last)}

    study = add_rows(
        tmp_path,
        posts=[post("1", "found", at(1), crawled=True)],
        spans=[span("a", 0, 2), span("a", 4, 6), span("a", 6, 9), span("b", 0, 6)],
    )
    corpus = scope_of(study).corpus
    assert (corpus.facts.studied, corpus.facts.end) == (2, to_moment(at(9)))
    assert corpus.accounts.observed_from.tolist() == [to_moment(at(4)), to_moment(at(0)), NEVER]
    assert corpus.accounts.observed_to.tolist() == [NEVER, to_moment(at(6)), NEVER]


def test_without_follows_the_edges_are_the_pairs_that_interacted_before_the_cutoff(tmp_path):
    study = add_rows(
        tmp_path,
        posts=[
            post("1", "a", at(0)),
            post("2", "b", at(1), repost_of_id="1"),
            post("3", "c", at(1), "hi", mentions=["b"]),
            post("4", "c", at(5), repost_of_id="1"),
        ],
    )
    scope = scope_of(study, as_of=at(3))
    assert not scope.has_graph
    assert pairs(scope.corpus, scope.edges) == [("a", "b"), ("b", "c")]


def test_accounts_are_found_by_id_or_handle(tmp_path):
    handles = {"1": "Ann", "2": "twin", "3": "Twin"}
    accounts = [{"account_id": key, "handle": handle} for key, handle in handles.items()]
    corpus = scope_of(add_rows(tmp_path, accounts=accounts, posts=[post("p", "1", at(0))])).corpus
    assert ids(corpus, corpus.find_accounts("@ANN, 3,ann")) == ["1", "3", "1"]
    with pytest.raises(InputError, match="no account with the id or handle 'bob'"):
        corpus.find_accounts(["bob"])
    with pytest.raises(InputError, match="2, 3"):
        corpus.find_accounts("twin")


def test_a_scope_travels_to_a_worker_as_its_paths(tmp_path):
    posts = [post("1", "a", at(0), "more jobs"), post("2", "a", at(1), "tea")]
    scope = scope_of(add_rows(tmp_path, posts=posts, topics={"jobs": ["jobs"]}), topic="jobs")
    assert pickle.loads(pickle.dumps(scope)).originals().tolist() == [0]


def test_a_study_of_follows_alone_opens(tmp_path):
    scope = scope_of(add_rows(tmp_path, follows=[follow("b", "a")]))
    assert (len(scope.follows), len(scope.edges), len(scope.diffusions())) == (1, 0, 0)


@pytest.mark.parametrize("name", ["it's [a] *", "year=2020", "étude 研究"])
def test_a_studys_folder_may_have_any_name(tmp_path, name):
    add_rows(tmp_path / "it's a decoy", posts=[post("decoy", "a", at(0))])
    study = add_rows(tmp_path / name, posts=[post("1", "a", at(0))])
    assert post_ids(scope_of(study).corpus) == ["1"]


def test_an_edge_list_of_bare_handles_joins_accounts_with_ids(tmp_path):
    study = add_rows(
        tmp_path,
        accounts=[{"account_id": "1", "handle": "Ann"}],
        posts=[post("p", "1", at(0)), post("q", "bob", at(0)), post("r", "Bob", at(0))],
        follows=[follow("bob", "ANN"), follow("Bob", "bob")],
    )
    scope = scope_of(study)
    assert pairs(scope.corpus, scope.edges) == [("1", "bob"), ("bob", "Bob")]


def test_a_study_of_many_accounts_merges_and_exports_in_little_memory(tmp_path):
    names = [f"did:plc:{number:024}" for number in range(120_000)]
    table = {"post_id": names, "author_id": names, "created_at": [at(0)] * len(names)}
    study = Study(tmp_path, memory="200MB", jobs=2)
    study.add(pa.table(table | {"repost_of_id": [None, *names[:1] * (len(names) - 1)]}))
    assert study.export("posts").to_arrow()["author_id"].to_pylist() == names
