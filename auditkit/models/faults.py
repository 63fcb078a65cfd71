"""Which of a service's errors pass with time, whatever client library raised them."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

# 529 is "overloaded" at some providers.
_BUSY = {429, 503, 529}
_BROKEN = {408, 500, 502, 504}
_BUSY_WORDS = re.compile(
    r"too ?many ?requests|rate.?limit|service ?unavailable|(?:http|status|code|error)\W{0,3}(?:429|503)\b", re.I
)
# By name, since requests, httpx and openai each have classes of their own that derive from none of Python's.
_BROKEN_CLASSES = {
    *("ConnectionError", "TimeoutError", "IncompleteRead"),
    *("Timeout", "ChunkedEncodingError"),
    *("NetworkError", "TimeoutException", "RemoteProtocolError"),
    "APIConnectionError",
}
_MOST_CAUSES = 10


@dataclass(frozen=True)
class PassingFault:
    # The service turned the call away for now. Otherwise the call broke, which its input may cause every time.
    busy: bool
    # The seconds that Retry-After asks for.
    wait: float = 0


def passing_fault(error: BaseException) -> PassingFault | None:
    """None for an error that another try would only repeat."""
    causes = list(_causes(error))
    if not all(isinstance(each, Exception) for each in causes):
        # Ctrl-C, sys.exit or run.timeout ended the call.
        return None
    for each in causes:
        if status := _status(each):
            return PassingFault(status in _BUSY, _retry_after(each)) if status in _BUSY | _BROKEN else None
    if any(kind.__name__ in _BROKEN_CLASSES for each in causes for kind in type(each).__mro__):
        return PassingFault(busy=False)
    if _BUSY_WORDS.search(f"{type(error).__name__} {error}"):
        return PassingFault(busy=True, wait=_retry_after(error))
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """A user's function often raises an error of its own while it handles its client's."""
    for _ in range(_MOST_CAUSES):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _status(error: BaseException) -> int | None:
    holders = (getattr(error, "response", None), error)
    found = (getattr(holder, name, None) for holder in holders for name in ("status_code", "status", "code"))
    return next((each for each in found if isinstance(each, int) and 100 <= each < 600), None)


def _retry_after(error: BaseException) -> float:
    """RFC 9110, section 10.2.3: seconds, or a date."""
    headers = getattr(getattr(error, "response", None), "headers", None) or getattr(error, "headers", None) or {}
    given = next((value for name, value in dict(headers).items() if name.lower() == "retry-after"), None)
    text = str(given or getattr(error, "retry_after", "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    date = parsedate_tz(text)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else 0
