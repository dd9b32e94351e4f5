"""How a runner speaks while it runs."""

import contextlib
import io
import sys
from typing import Any, Dict, Iterator

from . import link


class JobEvents:
    """`__jid_event__`."""

    def fire_event(self, data: Dict[Any, Any], tag: str) -> None:
        link.ask("announce", suffix=tag, data=data)


class Console(io.TextIOBase):
    """Passes on whole lines."""

    unfinished = ""

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        lines, newline, self.unfinished = (self.unfinished + text).rpartition("\n")
        if newline:
            link.ask("print", text=lines)
        return len(text)


@contextlib.contextmanager
def printing(is_runner: bool) -> Iterator[None]:
    """Many a runner prints its report, so that goes where the result goes."""
    console, earlier = Console(), sys.stdout
    sys.stdout = console if is_runner else earlier
    try:
        yield
    finally:
        sys.stdout = earlier
        if console.unfinished:
            console.write("\n")
