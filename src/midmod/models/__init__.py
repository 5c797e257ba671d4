"""Models and their scores: arrays in, arrays out. Import each from its own module."""
