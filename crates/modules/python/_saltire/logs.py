"""Python's `logging`, led into Saltire's log."""

import logging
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


def set_up(level: int) -> None:
    if logging.getLoggerClass() is logging.Logger:
        logging.setLoggerClass(Logger)
    logging.root.handlers[:] = [Handler()]
    logging.root.setLevel(level)
