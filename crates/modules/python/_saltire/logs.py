"""Python's `logging`, led into Saltire's log."""

import logging
import warnings
from typing import Any

from . import link

PROFILE, TRACE, GARBAGE = 15, 5, 1


class Logger(logging.Logger):
    """With the levels and the keywords that Salt adds."""

    def profile(self, message: object, *args: Any, **kwargs: Any) -> None:
        self.log(PROFILE, message, *args, **kwargs)

    def trace(self, message: object, *args: Any, **kwargs: Any) -> None:
        self.log(TRACE, message, *args, **kwargs)

    def garbage(self, message: object, *args: Any, **kwargs: Any) -> None:
        self.log(GARBAGE, message, *args, **kwargs)

    def _log(self, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("once", None)
        level = kwargs.pop("exc_info_on_loglevel", None)
        if isinstance(level, int) and self.isEnabledFor(level):
            kwargs["exc_info"] = True
        super()._log(*args, **kwargs)


class Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            link.tell({"log": record.levelno, "text": self.format(record)})
        except (TypeError, ValueError, OSError):
            self.handleError(record)


def _show_warning(message: object, category: type, file: str, line: int, *_rest: Any) -> None:
    # An installed Salt has many about its own libraries, which an operator cannot act on.
    level = logging.INFO if "Deprecation" in category.__name__ else logging.WARNING
    logging.root.log(level, "%s: %s\n  in %s, line %s", category.__name__, message, file, line)


def set_up(level: int) -> None:
    if logging.getLoggerClass() is logging.Logger:
        logging.setLoggerClass(Logger)
    logging.root.handlers[:] = [Handler()]
    logging.root.setLevel(level)
    vars(warnings)["showwarning"] = _show_warning
