"""Which of a service's errors pass with time, whatever client library raised them."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

# The service turns the call away for now; 529 is "overloaded" at some providers. Or the call broke.
BUSY, BROKEN = {429, 503, 529}, {408, 500, 502, 504}

# requests, httpx and openai each have classes of their own for a lost connection, so they are known by name.
_LOST = re.compile(r"ConnectionError|Timeout|IncompleteRead|ChunkedEncodingError|NetworkError|RemoteProtocolError")
_IN_WORDS = {
    429: re.compile(r"too ?many ?requests|rate.?limit|(?:http|status|code|error)\W{0,3}429\b", re.IGNORECASE),
    503: re.compile(r"service ?unavailable|(?:http|status|code|error)\W{0,3}503\b", re.IGNORECASE),
}


def read_fault(error: BaseException | None) -> tuple[int | None, float]:
    """Gives the HTTP status that an error amounts to, if any, and the seconds for which it asks us to wait."""
    # A user's function often raises an error of its own while it handles its client's.
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    # Ctrl-C, sys.exit and run.timeout end the call.
    if not causes or not all(isinstance(cause, Exception) for cause in causes):
        return None, 0
    for cause in causes:
        for holder in (getattr(cause, "response", None), cause):
            for status in (getattr(holder, name, None) for name in ("status_code", "status", "code")):
                if isinstance(status, int) and 100 <= status < 600:
                    return status, _retry_after(holder)
    if any(_LOST.search(kind.__name__) for cause in causes for kind in type(cause).__mro__):
        return 502, 0
    said = (status for status, words in _IN_WORDS.items() if words.search(f"{type(causes[0])} {causes[0]}"))
    return next(said, None), _retry_after(causes[0])


def _retry_after(holder: object) -> float:
    """Reads Retry-After, which holds seconds or a date (RFC 9110, section 10.2.3)."""
    headers = {name.lower(): value for name, value in dict(getattr(holder, "headers", None) or {}).items()}
    text = str(headers.get("retry-after") or getattr(holder, "retry_after", "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    date = parsedate_tz(text)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else 0
