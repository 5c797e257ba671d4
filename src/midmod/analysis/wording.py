"""The models' names as charts and reports show them."""

import pyarrow as pa

MODELS = {
    "forecast": "Forecast model",
    "paper": "Paper, 55 features",
    "paper-top15": "Paper, top 15",
    "paper-top10": "Paper, top 10",
    "guille": "Guille, 13 features",
    "past-count": "Past repost count",
    "forest": "Random forest",
    "follower-interacted": "Rule: follower interacted",
}


def with_model_names(table: pa.Table) -> pa.Table:
    """The table with its ``model`` column in words."""
    names = [MODELS.get(model, model) for model in table["model"].to_pylist()]
    return table.set_column(table.column_names.index("model"), "model", pa.array(names))
