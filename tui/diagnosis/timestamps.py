"""Reads the timestamps that engines, clients and Slurm put on their lines."""

import re
import time
from datetime import datetime, timezone
from functools import lru_cache

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH_NAME = "|".join(_MONTHS)
_FORMS = tuple(
    re.compile(form.replace("TIME", f"(?P<time>{_TIME})"))
    for form in (
        r"(?P<year>20\d\d)[-/](?P<month>\d\d)[-/](?P<day>\d\d)[ T]TIME(?P<zone>[+-]\d\d:?\d\d\b)?",
        r"(?P<month>\d\d)/(?P<day>\d\d)/(?P<year>20\d\d)-TIME",  # TensorRT-LLM
        r"(?P<month>[01]\d)-(?P<day>\d\d) TIME",  # vLLM
        r"[IWEF](?P<year>20\d\d)?(?P<month>0?[1-9]|1[0-2])(?P<day>\d\d) TIME",  # glog and PyTorch
        rf"(?P<month>{_MONTH_NAME}) +(?P<day>\d\d?) TIME(?: (?:[A-Z]+ )?(?P<year>20\d\d))?",  # date, syslog
        r"\[(?P<epoch>1\d{9}\.\d+)\]",  # UCX
        r"(?:^|(?<=\dZ ))\[?TIME(?=\]| +[|A-Z])",  # aiperf
    )
)
# A CI job or Docker stamps a line when it passes, which for a quoted log is long after it was written.
CARRIER_STAMP = r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7,9}Z (?! ?[A-Z]{4,5} [a-z_][\w:.]*[:{])"
# Finds a timestamp of any form. The log filter uses it too. The first look-ahead is only for speed.
STAMP = (
    rf"(?=[\d\[A-Z])(?<!\w)(?!{CARRIER_STAMP})(?:"
    + "|".join(re.sub(r"\?P<\w+>", "?:", form.pattern) for form in _FORMS)
    + r")(?: \||\]| +[A-Z])?"
)
_STAMP = re.compile(STAMP)
_WITHIN = 160  # characters from the start of a line; a later time is part of its message
_DAY = 86400
WIDEST_ZONE = 14 * 3600
_ZONE_STEP = 1800
# A file is written up to this long after the time on its last line, and clocks differ a little too.
_WRITE_DELAY = 30
_CLOCK_SKEW = 5


def parse_time(line: str, near: float | None = None) -> float | None:
    """Seconds since 1970 for a line without escapes. A clock that names no zone is read as UTC.

    Where the line has no year or no date, the one that comes closest to `near` (or to now) is taken.
    """
    found = _STAMP.search(line[:_WITHIN])
    return _parse(found.group(), round(time.time() if near is None else near, -3)) if found else None


def has_year(stamp: str) -> bool:
    """Whether a timestamp means the same whenever it is read."""
    return parse_time(stamp, 0) == parse_time(stamp, 2e9) is not None


def zone_of(stamp: float, written: float) -> float | None:
    """How far a log's clock is ahead of the file system's, if its last time and its file's agree on that."""
    zone = round((stamp - written) / _ZONE_STEP) * _ZONE_STEP
    if abs(zone) <= WIDEST_ZONE and -_WRITE_DELAY <= stamp - written - zone <= _CLOCK_SKEW:
        return zone
    return None


@lru_cache(maxsize=16384)
def _parse(stamp: str, near: float) -> float | None:
    parts = next(found.groupdict() for form in _FORMS if (found := form.match(stamp)))
    if epoch := parts.get("epoch"):
        return float(epoch)
    hours, minutes, seconds = parts["time"].replace(",", ".").split(":")
    since_midnight = int(hours) * 3600 + int(minutes) * 60 + float(seconds)
    if "day" not in parts:
        return since_midnight + round((near - since_midnight) / _DAY) * _DAY
    if zone := parts.get("zone"):
        since_midnight -= int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else int(parts["month"])
    this_year = time.gmtime(near).tm_year
    moments = []
    years = [int(parts["year"])] if parts.get("year") else [this_year - 1, this_year, this_year + 1]
    for year in years:
        try:
            midnight = datetime(year, month, int(parts["day"]), tzinfo=timezone.utc)
        except ValueError:
            continue
        moments.append(midnight.timestamp() + since_midnight)
    return min(moments, key=lambda moment: abs(moment - near), default=None)
