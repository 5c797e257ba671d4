"""How work runs: compiled kernels, workers, SQL, progress, time and array types."""
