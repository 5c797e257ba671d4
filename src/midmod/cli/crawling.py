"""Collecting data from a platform."""
