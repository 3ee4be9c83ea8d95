"""The one error that the command shows without a traceback."""


class InputError(ValueError):
    """A mistake in what the user gave. The message names the place, the cause and the fix."""
