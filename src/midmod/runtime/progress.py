"""Progress messages. They go to the ``midmod`` logger, which the command line sends to stderr."""

import logging

logger = logging.getLogger("midmod")


def say(message: str) -> None:
    logger.info(message)
