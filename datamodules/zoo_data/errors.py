"""The errors that a user can mend. Commands print them as one message, without a traceback."""


class InputError(Exception):
    """A bad file, row or option. The message names it and says what to do."""


class VideoError(InputError):
    """One video is unreadable, truncated or too large. Work on other videos can go on."""


class NothingMeasured(VideoError):
    """A method finds none of its features on the face in these `crops`."""

    def __init__(self, message: str, crops: object = None) -> None:
        super().__init__(message)
        self.crops = crops


def unknown_format(what: object, found: object, known: int) -> str:
    return f"{what} has format {found!r}, and this lightning-zoo reads format {known}. Upgrade lightning-zoo"
