"""The graph as GraphML or GEXF, for Gephi. Arrows run the way posts do: followee to follower."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis.display import SHOWN_ROWS
from midmod.analysis.export import BATCH_ROWS, Export, read_accounts
from midmod.analysis.pseudonyms import Pseudonyms
from midmod.analysis.tablefiles import saving
from midmod.corpus.scope import Scope

GRAPH_FILES = (".graphml", ".gexf")

_TYPES = {"string": "string", "int64": "long", "bool": "boolean"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GraphExport(Export):
    """Its main table is the edges."""

    nodes: pa.Table = field(repr=False)

    def headline(self) -> str:
        return (
            f"A graph of {self.nodes.num_rows:,} accounts and {self.row_count:,} edges, each from "
            "followee to follower."
        )

    def under(self, pseudonyms: Pseudonyms) -> Self:
        nodes = pseudonyms.table(self.nodes).sort_by("account_id")
        return replace(super().under(pseudonyms), nodes=nodes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write GraphML or GEXF, or the edges as a table, by the extension."""
        ending = Path(path).suffix.lower()
        if ending not in GRAPH_FILES:
            super().save(path)
            return
        with saving(Path(path)) as draft, draft.open("w", encoding="utf-8") as file:
            file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
            file.writelines((_graphml if ending == ".graphml" else _gexf)(self))


def export_graph(scope: Scope) -> GraphExport:
    """Every follow or, in a study without any, every pair that interacted."""
    corpus = scope.corpus
    has_follows = len(scope.follows) > 0
    edges = scope.follows if has_follows else scope.edges
    rows, reactions = scope.diffusions(), corpus.reactions
    along = edges.find(reactions.author[rows], reactions.actor[rows])
    diffusions = np.bincount(along[along >= 0], minlength=len(edges))
    accounts = read_accounts(corpus, "account_id", "handle", "follower_count", "following_count")
    authors = corpus.posts.author[~corpus.posts.embedded]
    is_node = np.arange(accounts.num_rows) < corpus.facts.studied
    accounts = accounts.append_column("observed", pa.array(is_node))
    accounts = accounts.append_column(
        "posts", pa.array(np.bincount(authors, minlength=len(is_node)))
    )
    is_node[edges.followee] = is_node[edges.follower] = True

    def table(run: slice) -> pa.Table:
        ends = {"followee_id": edges.followee[run], "follower_id": edges.follower[run]}
        ids = {name: accounts["account_id"].take(numbers) for name, numbers in ends.items()}
        return pa.table(ids | {"diffusions": diffusions[run]})

    return GraphExport(
        what="graph",
        nodes=accounts.filter(is_node),
        preview=table(slice(SHOWN_ROWS)),
        row_count=len(edges),
        stream=lambda: (
            table(slice(at, at + BATCH_ROWS)) for at in range(0, len(edges), BATCH_ROWS)
        ),
        notes=() if has_follows else ("With no follows, the edges are the pairs that interacted.",),
    )


def _graphml(graph: GraphExport) -> Iterator[str]:
    nodes = graph.nodes.append_column("label", _labels(graph.nodes))
    attributes = nodes.column_names[1:]
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name in attributes:
        kind = _TYPES[str(nodes[name].type)]
        yield f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '<key id="diffusions" for="edge" attr.name="diffusions" attr.type="long"/>\n'
    yield '<graph edgedefault="directed">\n'
    for batch in nodes.to_batches(BATCH_ROWS):
        data = [_around(f'<data key="{name}">', batch[name], "</data>") for name in attributes]
        yield _lines(_around('<node id="', batch["account_id"], '">'), *data, "</node>")
    for edges in graph.stream():
        data = [_around('><data key="diffusions">', edges["diffusions"], "</data>")]
        yield _lines("<edge", *_ends(edges), *data, "</edge>")
    yield "</graph>\n</graphml>\n"


def _gexf(graph: GraphExport) -> Iterator[str]:
    attributes = graph.nodes.column_names[1:]
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield '<graph mode="static" defaultedgetype="directed">\n<attributes class="node">\n'
    for name in attributes:
        kind = _TYPES[str(graph.nodes[name].type)]
        yield f'<attribute id="{name}" title="{name}" type="{kind}"/>\n'
    yield '</attributes>\n<attributes class="edge">\n'
    yield '<attribute id="diffusions" title="diffusions" type="long"/>\n</attributes>\n<nodes>\n'
    for batch in graph.nodes.to_batches(BATCH_ROWS):
        ids = _around('<node id="', batch["account_id"], '"')
        yield _lines(
            ids, _around(' label="', _labels(batch), '"'), *_values(batch, attributes), "</node>"
        )
    yield "</nodes>\n<edges>\n"
    start = 0
    for edges in graph.stream():
        ids = _around('<edge id="', pa.array(np.arange(start, start := start + len(edges))), '"')
        yield _lines(ids, *_ends(edges), *_values(edges, ["diffusions"]), "</edge>")
    yield "</edges>\n</graph>\n</gexf>\n"


def _labels(nodes: pa.Table) -> pa.Array:
    return pc.coalesce(
        *(nodes[name] for name in ("handle", "account_id") if name in nodes.schema.names)
    )


def _ends(edges: pa.Table) -> list[pa.Array]:
    return [
        _around(' source="', edges["followee_id"], '"'),
        _around(' target="', edges["follower_id"], '"'),
    ]


def _values(rows: pa.Table, names: list[str]) -> list[pa.Array | str]:
    values = [_around(f'<attvalue for="{name}" value="', rows[name], '"/>') for name in names]
    return ["><attvalues>", *values, "</attvalues>"]


def _around(before: str, values: pa.Array, after: str) -> pa.Array:
    """Each value escaped between two pieces of markup, and nothing for an unknown one."""
    text = values.cast(pa.string())
    if pa.types.is_string(values.type):
        text = pc.replace_substring_regex(text, _NOT_IN_XML, "\ufffd")
        for character, escape in _ESCAPES.items():
            text = pc.replace_substring(text, character, escape)
    return pc.binary_join_element_wise(before, text, after, "").fill_null("")


def _lines(*pieces: pa.Array | str) -> str:
    return "".join(pc.binary_join_element_wise(*pieces, "\n", "").to_pylist())
