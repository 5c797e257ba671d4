import pyarrow as pa
import pyarrow.compute as pc
import pytest

import midmod
from midmod.synthetic import generate
from tests.report.hostile import HOSTILE, TOPIC


@pytest.fixture(scope="session")
def network():
    """Small, with markup in a keyword's posts and in every handle and name."""
    generated = generate(accounts=80, posts=5_000, days=40)
    accounts, posts = generated.accounts, generated.posts
    for name in ("handle", "name"):
        marked = pc.binary_join_element_wise(accounts[name], HOSTILE, "")
        accounts = accounts.set_column(accounts.column_names.index(name), name, marked)
    texts = pa.array(
        [
            text and f"{text} #VaccineSecret {HOSTILE}" if text and "vaccine" in text else text
            for text in posts["text"].to_pylist()
        ]
    )
    posts = posts.set_column(posts.column_names.index("text"), "text", texts)
    return {"posts": posts, "follows": generated.follows, "accounts": accounts}


@pytest.fixture(scope="session")
def report(network, tmp_path_factory):
    import pyarrow.parquet as pq

    folder = tmp_path_factory.mktemp("report")
    files = [folder / f"private-{name}.parquet" for name in network]
    for table, file in zip(network.values(), files, strict=True):
        pq.write_table(table, file)
    topics = {TOPIC: "vaccine,clinic,nutrition", "nothing": "zzzz"}
    return midmod.analyze(*files, topics=topics, output=folder / "study")
