"""Exceptions, on their way to Saltire and from it."""

import builtins
import sys
import traceback
from typing import Any, Callable, Dict

MOST_FRAMES = 5
MACHINERY = ("<saltire>", "<frozen ", "/salt/loader/")


def summary(error: BaseException) -> str:
    """The last line of its traceback, and then the places that led to it, innermost first."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in reversed(frames)]
    cause = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        cause = error.msg
        places.insert(0, (error.filename, error.lineno))
    if _is_for_want_of_salt(error):
        cause += " (Saltire's own `salt` package is small; `installed_salt` gives all of Salt's)"
    # One that has come through a built-in function has places already.
    room = max(MOST_FRAMES - cause.count("\n  in "), 0)
    theirs = [place for place in places if not any(part in place[0] for part in MACHINERY)]
    lines = [f"{type(error).__name__}: {cause}" if cause else type(error).__name__]
    return "\n".join(lines + [f"  in {file}, line {line}" for file, line in theirs[:room]])


def _is_for_want_of_salt(error: BaseException) -> bool:
    is_salts = isinstance(error, ImportError) and str(error.name).split(".")[0] == "salt"
    return is_salts and "salt" in sys.modules and not hasattr(sys.modules["salt"], "__file__")


def to_reply(error: BaseException) -> Dict[str, Any]:
    classes = {ancestor.__name__ for ancestor in type(error).__mro__}
    if "CommandExecutionError" in classes:
        return {"error": "execution", "message": str(error)}
    if "SaltInvocationError" in classes:
        return {"error": "invocation", "message": str(error)}
    message = summary(error)
    # With no place in the site's code, the call itself was at fault.
    if isinstance(error, TypeError) and "\n  in " not in message:
        return {"error": "signature", "message": str(error)}
    return {"error": "exception", "message": message}


def from_reply(kind: str, message: str) -> Exception:
    from salt import exceptions

    if kind != "exception":
        classes: Dict[str, Callable[[str], Exception]] = {
            "execution": exceptions.CommandExecutionError,
            "invocation": exceptions.SaltInvocationError,
            "signature": TypeError,
            "unknown": KeyError,
        }
        return classes[kind](message)
    name, _, cause = message.partition(": ")
    name = name.rpartition(".")[2]
    named = getattr(exceptions, name, None) or getattr(builtins, name, None)
    is_simple = isinstance(named, type) and issubclass(named, Exception) and "Unicode" not in name
    error: Exception = named(cause) if named and is_simple else Exception(message)
    return error
