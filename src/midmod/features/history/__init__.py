"""The forecast model's features: what accounts and pairs had done by any given moment."""
