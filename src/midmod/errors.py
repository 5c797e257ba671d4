"""Every error that midmod raises on purpose. Each message names the cause and the fix."""


class MidmodError(Exception):
    """The root of midmod's errors. The command line prints the message and exits with 2."""


class InputError(MidmodError, ValueError):
    """A file, an option or an argument that cannot be used."""


class TooLittleData(MidmodError):
    """The input is sound, but holds too little to answer the question."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"too little data: {self.reason}"


class StudyBusy(MidmodError):
    """Another process is writing to the study."""
