"""Whether and when a callback is tried again."""

import time
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx

_DELAYS_S = (2, 5, 30, 300, 1800, 7200, 18_000, 36_000)


def _asked_delay_s(retry_after: str) -> float:
    """The header holds seconds or a date. Anything else asks for nothing."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else 0
    except (ValueError, OverflowError):
        return 0


def retry_delay_s(attempts: int, answer: "httpx.Response | None") -> float | None:
    """The seconds until the next try, or None for no more. `answer` is None if the receiver gave none."""
    if attempts > len(_DELAYS_S):
        return None
    scheduled_s = _DELAYS_S[attempts - 1]
    if answer is None:
        return scheduled_s
    if answer.is_success or answer.status_code == HTTPStatus.GONE:
        return None
    asked_s = _asked_delay_s(answer.headers.get("retry-after", ""))
    return max(scheduled_s, min(asked_s, max(_DELAYS_S)))
