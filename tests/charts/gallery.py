"""One chart of each kind, on data like a report's."""

import numpy as np

from midmod import charts
from midmod.runtime.clock import DAY, HOUR, MINUTE, to_moment

START = to_moment("2015-03-05")


def cascade(size, rng):
    parents = [None, *(int(rng.random() ** 4 * node) for node in range(1, size))]
    times = [START]
    for parent in parents[1:]:
        times.append(times[parent] + int(rng.lognormal(3.5, 1.8) * MINUTE))
    names = [f"@account_{node}" for node in range(size)]
    table = {"node": range(size), "parent": parents, "time": times, "account": names}
    return charts.tree(table, "node", "parent", "time", "account", title="How the post spread")


def rankings():
    features = {
        "feature": [
            "Follower: share of reposts made in this period of the day",
            "Homogeneity",
            "Followee: mentions per day",
            "Follower: has keyword",
        ],
        "importance": [0.21, 0.12, 0.07, np.nan],
        "low": [0.18, 0.1, 0.04, np.nan],
        "high": [0.25, 0.13, 0.09, np.nan],
        "side": ["Follower", "Pair", "Followee", "Follower"],
        "effect": [1.2, -0.4, 0.3, -0.1],
    }
    scores = {
        "model": ["Forecast", "Paper's 55 features", "Past reposts"] * 2,
        "topic": ["shutdown"] * 3 + ["jobs"] * 3,
        "average_precision": np.array([0.24, 0.136, 0.129, 0.04, 0.009, 0.012]),
    }
    scores |= {"low": scores["average_precision"] * 0.7, "high": scores["average_precision"] * 1.3}
    ends = {"low": "low", "high": "high"}
    by_topic = ends | {"group": "topic", "reference": 0.004, "reference_label": "chance"}
    return {
        "bars": charts.bars(
            features, "feature", "importance", group="side", title="What drives spread", **ends
        ),
        "reasons": charts.bars(features, "feature", "effect", signs=("Raises", "Lowers")),
        "grouped": charts.bars(scores, "model", "average_precision", **by_topic),
        "points": charts.points(scores, "model", "average_precision", log=True, **by_topic),
        "coefficients": charts.points(features, "feature", "importance", reference=0, **ends),
    }


def curves(rng):
    recall = np.tile(np.linspace(0.01, 1, 100), 3)
    precision = np.repeat([0.8, 0.5, 0.3], 100) * np.exp(-4 * recall)
    models = np.repeat(["Forecast", "Paper's 55 features", "Past reposts"], 100)
    curve = {"recall": recall, "precision": precision, "model": models}
    predicted = np.geomspace(2e-4, 0.2, 8)
    observed = predicted * rng.lognormal(0, 0.2, 8)
    bins = {"predicted": predicted, "observed": observed, "low": observed / 2, "high": observed * 2}
    bins["low"][0] = 0
    hours = {"time": START + HOUR * np.arange(200), "posts": rng.poisson(9, 200).astype(float)}
    hours["posts"][48:60] *= 5
    hours["posts"][120:135] = np.nan
    burst = [(START + 2 * DAY, START + 60 * HOUR)]
    band = {"low": "low", "high": "high", "log_x": True, "log_y": True, "diagonal": True}
    return {
        "curve": charts.lines(curve, "recall", "precision", group="model", percent=curve.keys()),
        "calibration": charts.lines(bins, "predicted", "observed", percent=bins.keys(), **band),
        "bursts": charts.lines(
            hours, "time", "posts", zone="America/New_York", shaded=burst, shaded_label="bursts"
        ),
    }


def grids(rng):
    days = np.repeat(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], 24)
    lift = np.tile(1 - 0.6 * np.cos(np.arange(24) / 3.8), 7) + rng.normal(0, 0.1, 168)
    lift[3:5] = np.nan
    week = {"hour": np.tile(np.arange(24), 7), "day": days, "lift": lift}
    topics = ["shutdown", "jobs", "affordable care act", "veterans"]
    tests = {"tested_on": topics * 4, "trained_on": np.repeat(topics, 4), "F1": rng.random(16)}
    return {
        "week": charts.heatmap(week, "hour", "day", "lift", midpoint=1),
        "cross": charts.heatmap(tests, "tested_on", "trained_on", "F1"),
    }


def gallery():
    rng = np.random.default_rng(0)
    trees = {"tree": cascade(18, rng), "large tree": cascade(500, rng)}
    return rankings() | curves(rng) | grids(rng) | trees
