"""Printing from a runner."""

from typing import Any, Optional

from _saltire.link import ask


def display_output(data: Any, out: Optional[str] = None, opts: Any = None) -> None:
    ask("show", data=data, outputter=out or None)
