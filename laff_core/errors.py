"""The one exception family. Every message is fit to show to a user as it is."""


class LaffError(Exception):
    """Something failed for a reason that the message names."""


class InputError(LaffError):
    """The request or its data is wrong, and the message says how to put it right."""


class NotFoundError(InputError):
    """A project, document, label, model or job does not exist."""


class CancelledError(LaffError):
    """A person stopped the work."""


class UnavailableError(LaffError):
    """The database is away, busy or out of room. The same request may succeed later."""


class ForbiddenError(LaffError):
    """The person's role does not allow this, or their login has ended."""
