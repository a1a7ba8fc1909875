"""Faults, with a class for each of the binary's exit codes."""


class HandoffError(Exception):
    """The binary failed. `cause` says what went wrong, and `hint` what to do about it."""

    def __init__(self, message: str, exit_code: int, cause: str = "", hint: str = "") -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.cause = cause or message
        self.hint = hint

    def __reduce__(self) -> tuple[object, ...]:
        # An error is pickled on its way out of a process pool, by default with only its message.
        return type(self), (str(self), self.exit_code, self.cause, self.hint)


class RefusedError(HandoffError):
    """Exit code 1: a rule forbids the action, or what it names does not exist."""


class UsageError(HandoffError):
    """Exit code 2: the request is incomplete or malformed."""


class DamagedError(HandoffError):
    """Exit code 3: the ledger is damaged."""


class IoError(HandoffError):
    """Exit code 4: a file operation failed, the lock was not granted in time, or the binary cannot be run."""


_BY_EXIT_CODE = {1: RefusedError, 2: UsageError, 3: DamagedError, 4: IoError}


def error_for(exit_code: int, cause: str, hint: str, message: str = "") -> HandoffError:
    """The error that an exit code stands for. A crash has no class of its own."""
    error_class = _BY_EXIT_CODE.get(exit_code, HandoffError)
    return error_class(message or f"{cause}; {hint}", exit_code, cause, hint)
