"""Options that name a time in the past."""

import argparse
import re
import time
from datetime import datetime

from hostler import protocol as p

_UNIT_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


def past_time(text: str) -> str:
    """From an age such as `30d`, or the start of a day in the local time zone."""
    text = text.strip()
    try:
        if age := re.fullmatch(r"([0-9]+)([hdw])", text.lower()):
            return p.timestamp(max(0, time.time() - int(age[1]) * _UNIT_SECONDS[age[2]]))
        return p.timestamp(datetime.strptime(text, "%Y-%m-%d").timestamp())
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError("give an age such as 12h, 30d or 8w, or a day such as 2026-01-31") from None
