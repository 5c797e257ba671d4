"""The HTML report.

A study gathers ``findings``; ``sections`` turns them into sentences, charts and tables; ``page``
writes those as one file.
"""
