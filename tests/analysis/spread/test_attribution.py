import itertools

import numpy as np
import pytest

from midmod import TooLittleData
from midmod.analysis.spread import cascade_table
from midmod.analysis.spread.parents import Cascades, Followees, find_links
from midmod.corpus.edges import Edges
from midmod.synthetic import generate
from tests.conftest import build_study
from tests.studies import add_rows, at, follow, post


def repost(account, hour, **columns):
    columns |= {"is_repost": True, "repost_of_id": "p", "repost_of_author_id": "a"}
    return post(f"r{account}", account, at(1, hour), **columns)


@pytest.fixture
def posts():
    reposts = [repost("b", 1), repost("c", 40), repost("d", 40.2), repost("e", 41)]
    reposts += [repost("f", 42), repost("g", 43, via_id="rb"), repost("h", 44)]
    return [post("p", "a", at(1)), *reposts]


def test_parents_of_a_cascade_made_by_hand(tmp_path, posts):
    follows = [follow(*pair) for pair in ("ba", "cb", "da", "dc", "ef", "fe", "ga")]
    follows.append(follow("h", "a", created_at=at(1, 45)))
    posts.append(post("last", "a", at(9)))
    result = add_rows(tmp_path, posts=posts, follows=follows).cascades()
    rows = result.to_pandas().set_index("account_id")
    found = rows.parent_id.fillna("-").to_dict()
    # d follows the author too, but c had only just reposted. e came before f. h followed too late.
    assert found == {"b": "a", "c": "b", "d": "c", "e": "-", "f": "e", "g": "b", "h": "-"}
    assert rows.hop.tolist() == [1, 2, 3, 1, 2, 2, 1]
    assert rows.evidence["g"] == "recorded"
    assert rows.probability["g"] == 1 > rows.probability["d"] > 0.5
    assert rows.parent_post_id["d"] == "rc"
    assert result.unexplained_share == pytest.approx(2 / 7)
    assert "timing alone" in result.notes[0]
    assert result.cascade_of("p")["account_id"].to_pylist() == list("abcdefgh")


def test_without_follows_a_repost_does_not_explain_itself(tmp_path, posts):
    posts += [post("q", "a", at(5)), post("again", "b", at(6), is_repost=True, repost_of_id="q")]
    rows = add_rows(tmp_path, posts=posts).cascades().to_pandas().set_index("repost_id")
    assert rows.evidence[["rb", "again"]].tolist() == ["unexplained", "inferred"]


def test_a_study_without_reposts_says_so(tmp_path):
    study = add_rows(tmp_path, posts=[post("p", "a", at(1)), post("q", "b", at(9))])
    for ask in (study.cascades, study.edge_probabilities, lambda: study.seed(1)):
        with pytest.raises(TooLittleData):
            ask()


@pytest.mark.parametrize("backwards", [False, True])
def test_links_agree_with_trying_every_pair(backwards):
    rng = np.random.default_rng(0)
    edges = Edges.distinct(rng.integers(60, size=1500), rng.integers(60, size=1500) ** 2 // 60)
    starts = np.append(0, np.cumsum(rng.geometric(0.15, 80)))
    accounts = rng.integers(60, size=starts[-1])
    cascades = Cascades(starts, accounts, accounts, accounts)
    follows = set(zip(edges.followee, edges.follower, strict=True))
    expected = {
        (parent, child)
        for first, last in itertools.pairwise(starts)
        for child in range(first, last)
        for parent in range(first, last if backwards else child)
        if (accounts[parent], accounts[child]) in follows
        and accounts[parent] not in accounts[first:parent]
        and parent != child
    }
    links = find_links(cascades, Followees.of(edges, 60), backwards=backwards)
    assert sorted(zip(links.parent, links.child, strict=True)) == sorted(expected)
    assert (links.edge == edges.find(accounts[links.parent], accounts[links.child])).all()


def with_truth(study, network, model=None):
    truth = network.truth.diffusions.to_pandas()[["post_id", "parent_author_id"]]
    rows = study.cascades(model=model).to_pandas().join(truth.set_index("post_id"), "repost_id")
    assert len(rows) == len(truth)
    return rows.assign(right=rows.parent_id.fillna("") == rows.parent_author_id.fillna(""))


def test_planted_parents_are_found_with_honest_probabilities(study, planted):
    rows = with_truth(study, planted)
    always_the_author = (rows.author_id == rows.parent_author_id).mean()
    assert rows.right.mean() > max(0.9, always_the_author + 0.05)
    doubtful = rows[rows.probability < 0.9]
    assert doubtful.probability.mean() == pytest.approx(doubtful.right.mean(), abs=0.06)
    outside = rows.parent_author_id.isna().mean()
    assert study.cascades().unexplained_share == pytest.approx(outside, abs=0.01)


def test_recorded_parents_are_taken_and_their_absence_is_evidence(tmp_path):
    network = generate(accounts=100, days=20, posts=8000, via=True, random_state=4)
    study = build_study(tmp_path, [network.posts, network.follows], {}, "UTC")
    rows = with_truth(study, network, "guille")
    recorded = rows.evidence == "recorded"
    assert recorded.mean() > 0.05
    assert rows.right[recorded].all()
    assert rows.right.mean() > 0.97


def test_pieces_change_nothing(study, monkeypatch):
    whole = study.cascades().to_arrow()
    monkeypatch.setattr(cascade_table, "TRACED_AT_ONCE", 700)
    assert study.cascades().to_arrow().equals(whole)
