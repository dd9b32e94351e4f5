"""Job ids."""

import calendar
import re
from datetime import datetime, timezone
from typing import Any

SHAPE = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{6})(?:_.+)?")


def gen_jid(opts: Any) -> str:
    return datetime.now(timezone.utc).strftime("%Y%m%d%H%M%S%f")


def is_jid(jid: object) -> bool:
    return isinstance(jid, str) and SHAPE.fullmatch(jid) is not None


def jid_to_time(jid: object) -> str:
    parts = SHAPE.fullmatch(str(jid))
    if not parts:
        return ""
    month = calendar.month_abbr[int(parts[2])]
    return parts.expand(rf"\1, {month} \3 \4:\5:\6.\7")
