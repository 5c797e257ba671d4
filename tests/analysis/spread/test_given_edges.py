"""Reach, seed and block on the user's own probabilities, against exact enumeration."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from midmod import InputError, block, reach, seed
from midmod.cli import main

# The hub has the most followers, and hardly any of them listen.
EDGES = [
    ("a", "b", 0.9),
    ("a", "hub", 0.3),
    ("b", "c", 0.8),
    ("b", "d", 0.5),
    ("c", "d", 0.6),
    ("e", "f", 0.7),
    ("hub", "c", 0.05),
    ("hub", "e", 0.05),
    ("hub", "f", 0.05),
]
NAMES = ["a", "b", "c", "d", "e", "f", "hub"]
FRAME = pd.DataFrame(EDGES, columns=["followee_id", "follower_id", "probability"])
HEADER = "followee_id,follower_id,probability\n"


def exact_chances(starts, blocked=()):
    chances = dict.fromkeys(NAMES, 0.0)
    for live in itertools.product([False, True], repeat=len(EDGES)):
        weight = np.prod([p if on else 1 - p for (*_, p), on in zip(EDGES, live, strict=True)])
        active = set(starts)
        for _ in range(4):
            active |= {v for u, v, _ in itertools.compress(EDGES, live) if u in active} - {*blocked}
        for name in active:
            chances[name] += weight
    return chances


def exact(starts, blocked=()):
    return sum(exact_chances(starts, blocked).values())


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


@pytest.fixture
def file(tmp_path):
    FRAME.to_csv(tmp_path / "edges.csv", index=False)
    return tmp_path / "edges.csv"


def test_reach_agrees_with_enumeration(file):
    answer = json.loads(run("reach", "--edges", file, "--from", "a", "--json").stdout)
    assert answer["mean_active"] == pytest.approx(exact("a"), abs=4 * answer["simulation_error"])
    assert answer["mean_reposts"] == pytest.approx(answer["mean_active"] - 1)
    assert answer["chance_of_any"] == pytest.approx(1 - 0.1 * 0.7, abs=0.01)
    chances = {row["account_id"]: row["probability"] for row in answer["table"]}
    assert chances | {"a": 1} == pytest.approx(exact_chances("a"), abs=0.01)


def test_seeds_are_the_best_pair_and_beat_the_most_followed():
    best = max(itertools.combinations(NAMES, 2), key=exact)
    choice = seed(FRAME, 2)
    assert choice.table.column_names[:2] == ["account_id", "gain"]
    assert set(choice.table["account_id"].to_pylist()) == set(best)
    assert choice.table["total"][-1].as_py() == pytest.approx(exact(best), rel=0.02)
    assert choice.gain() == pytest.approx(exact(best), rel=0.02)
    assert choice.gain("most followed") == pytest.approx(exact(["hub", "a"]), rel=0.02)


def test_seeds_keep_to_candidates_exclusions_and_objective():
    def pick(**options):
        return seed(FRAME, 1, runs=50, **options).table["account_id"][0].as_py()

    assert pick(exclude="a") == "b"
    assert pick(candidates=["c", "e"]) == "e"
    assert pick(candidates="hub,e", objective="exposed") == "hub"


def test_blocks_cut_the_most_and_spare_the_protected():
    choice = block(FRAME, "a", 1)
    assert choice.table["account_id"].to_pylist() == ["b"]
    assert choice.gain() == pytest.approx(exact("a") - exact("a", "b"), rel=0.03)
    assert choice.mean_active_blocked == pytest.approx(exact("a", "b"), rel=0.03)
    second = min("cdef", key=lambda name: exact("a", name))
    assert block(FRAME, "a", 1, protect="b", runs=50).table["account_id"].to_pylist() == [second]


def test_every_form_of_the_same_edges_gives_the_same_answer(file, tmp_path):
    networkx, sparse = pytest.importorskip("networkx"), pytest.importorskip("scipy.sparse")
    graph = networkx.DiGraph()
    graph.add_nodes_from(NAMES)
    graph.add_weighted_edges_from(EDGES, "probability")
    matrix = networkx.to_numpy_array(graph, weight="probability")
    typed = tmp_path / "typed.csv"
    rows = [f"{u} ;{v};{str(p).replace('.', ',')}" for u, v, p in [*EDGES[::-1], EDGES[0]]]
    typed.write_text("\r\n".join(["Followee ID;Follower ID;Probability", *rows]), "utf-8-sig")
    forms = [(FRAME, "a"), (file, "a"), (typed, "a"), (graph, ["a"]), (matrix, 0)]
    forms += [(sparse.coo_array(matrix), 0), (sparse.csr_matrix(matrix), [0])]
    assert len({reach(edges, start, runs=500).mean_active for edges, start in forms}) == 1


def test_later_hops_have_their_own_probability_and_handles_name_accounts():
    edges = FRAME.assign(later_probability=0.0, followee_handle=FRAME.followee_id + "_Handle")
    assert reach(edges, "@A_handle").mean_reposts == pytest.approx(0.9 + 0.3, abs=0.02)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "a,b,0.5\nb,c,1.5\n", "line 3: the probability is '1.5'"),
        (HEADER + "a,b,-0.1\n", "line 2: the probability is '-0.1'"),
        (HEADER + "a,b,\n", "line 2: the probability is missing"),
        (HEADER + "a,,0.5\n", "line 2: the follower_id is missing"),
        (HEADER + "a,b,0.5\na,b,0.2\n", "line 3: this pair already has"),
        (HEADER + "a,1.23457E+17,0.5\n", "exponent form"),
        (HEADER + "b,c,0.5\n", "has no account 'a'"),
        ("followee_id,follower_id,window_probability\na,b,0.5\n", "needs the chance per post"),
        ("source,target,probability\na,b,0.5\n", "has no followee_id or follower_id"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "bad.csv").write_text(content)
    result = run("reach", "--edges", tmp_path / "bad.csv", "--from", "a")
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("seed --budget 8", "only 7 accounts can be seeded"),
        ("seed --budget 0", "at least 1"),
        ("seed", "needs --budget"),
        ("seed --budget 1 --backtest", "needs real posts"),
        ("block --from a --budget 6 --protect b", "only 5 accounts can be blocked"),
        ("block --budget 1", "needs --from"),
        ("reach --from a --hours 3", "--hours needs a study"),
        ("reach --from a --runs 0", "at least 1"),
        ("reach somewhere --from a", "Give one of"),
    ],
)
def test_bad_options_are_refused(file, words, message):
    result = run(*words.split(), "--edges", file)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("matrix", [np.ones((2, 3)), np.array([[0, 2.0], [0, 0]])])
def test_a_bad_matrix_is_refused(matrix):
    with pytest.raises(InputError, match=r"must be square|edge from 0 to 1"):
        reach(matrix, 0)
