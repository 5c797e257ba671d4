"""Fitting the forecast model on congress, and scoring 60 days of posts with it."""

import tempfile
import time

from benchmarks.inputs import SHARED, ZONE
from midmod import Study
from midmod.analysis import fitting


def run():
    if not SHARED.is_dir():
        return []
    with tempfile.TemporaryDirectory() as folder:
        study = Study(folder)
        study.add(SHARED / "data/congress", timezone=ZONE)
        scope = study._scope({"as_of": "2015-03-01"})
        start = time.perf_counter()
        fitting.fit(scope, "forecast", 90)
        fitted = time.perf_counter()
        prediction = study.predict(next_posts=60, as_of="2015-03-01")
        prepared = time.perf_counter()
        prediction.headline()
        scoring = time.perf_counter() - prepared
    rate = f"{prediction.row_count / scoring / 1e6:.2f} million a second"
    return [
        {"job": "Fit, for windows and for posts", "ours_seconds": fitted - start},
        {"job": "Index the window's history and words", "ours_seconds": prepared - fitted},
        {"job": f"Score {prediction.row_count:,} exposures", "ours_seconds": scoring, "note": rate},
    ]
