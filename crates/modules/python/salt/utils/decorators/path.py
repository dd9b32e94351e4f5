import functools
from typing import Any, Callable

from salt.exceptions import CommandNotFoundError
from salt.utils import path

Function = Callable[..., Any]


def which(exe: str) -> Callable[[Function], Function]:
    """Has a function fail unless the program is installed."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checking(*args: Any, **kwargs: Any) -> Any:
            if path.which(exe) is None:
                raise CommandNotFoundError(f"The '{exe}' binary was not found in $PATH.")
            return function(*args, **kwargs)

        return checking

    return decorate
