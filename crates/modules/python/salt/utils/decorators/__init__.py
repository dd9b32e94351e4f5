import functools
import sys
from typing import Any, Callable, Optional

Function = Callable[..., Any]


def memoize(func: Function) -> Function:
    results = {}

    @functools.wraps(func)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = func(*args, **kwargs)
        return results[key]

    return remembering


def depends(
    *dependencies: Any, fallback_function: Optional[Function] = None
) -> Callable[[Function], Optional[Function]]:
    """Withholds a function unless each flag is true, and its module has imported each name."""
    imported = sys._getframe(1).f_globals
    is_met = all(need in imported if isinstance(need, str) else need for need in dependencies)
    return lambda function: function if is_met else fallback_function
