"""Exceptions whose messages are written for users."""


class InputError(ValueError):
    """Invalid input or a missing dependency. The message names the value and the remedy."""


class InvalidMessageError(ValueError):
    """A received message is malformed. A node logs it, counts it and continues."""
