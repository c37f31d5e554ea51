"""Why a call failed, sorted by what to do about it. No message holds a key."""


class ProviderError(Exception):
    """This request failed and would fail again, though others may not."""


class RejectedError(ProviderError):
    """The provider refused with a 4xx whose cause is unknown, so it may refuse every request."""

    def __init__(self, message: str, *, status: int, reason: str) -> None:
        super().__init__(message)
        self.status = status
        # Two rejections with the same cause have the same reason.
        self.reason = reason


class TransientError(ProviderError):
    """A rate limit, an outage or a time-out makes a call worth trying again."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        rate_limited: bool = False,
        may_be_billed: bool = False,
    ) -> None:
        super().__init__(message)
        # The request was sent, and the provider may have finished its reply unseen.
        self.may_be_billed = may_be_billed
        self.retry_after = retry_after
        self.rate_limited = rate_limited


class FatalError(ProviderError):
    """Every call would fail: a missing or bad key, an unknown model or an exhausted quota."""


class OutageError(TransientError):
    """A call kept failing, and no other call to its model got through meanwhile."""

    def __init__(self, last: TransientError, seconds: float) -> None:
        super().__init__(str(last), retry_after=last.retry_after, rate_limited=last.rate_limited)
        # The call has been failing for this many seconds.
        self.seconds = seconds
        self.model = ""
