"""A study on disk: immutable Parquet segments, and a manifest that names them."""
