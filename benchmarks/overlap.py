"""Jaccard overlap on 2.5 million follows against igraph. Building either graph is not counted."""

import time

import igraph
import numpy as np
import pyarrow.compute as pc

from midmod.features.overlap import Neighbours
from midmod.runtime.workers import Workers
from midmod.synthetic import generate


def run():
    network = generate(accounts=15_339, follows=2_500_000, posts=1_000, random_state=11)
    ids = network.accounts["account_id"]
    ends = [pc.index_in(column, ids).to_numpy() for column in network.follows.columns]
    neighbours = Neighbours.of(*ends, len(ids), mutual=True)
    neighbours.overlap(ends[0][:1], ends[1][:1], Workers())
    pairs = np.column_stack(ends).tolist()
    graph = igraph.Graph(len(ids), pairs).simplify()
    start = time.perf_counter()
    theirs = graph.similarity_jaccard(pairs=pairs, loops=False)
    peer = {"peer": "igraph", "peer_seconds": time.perf_counter() - start}
    rows = []
    for jobs in (1, 2):
        start = time.perf_counter()
        ours = neighbours.overlap(*ends, Workers(jobs))
        seconds = time.perf_counter() - start
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
        rows.append({"job": f"Overlap, {jobs} thread(s)", "ours_seconds": seconds, **peer})
    return rows
