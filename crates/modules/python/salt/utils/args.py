from typing import Any, Dict, List

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> Dict[str, Any]:
    """Without those that Salt adds, such as `__pub_jid`."""
    return {name: value for name, value in kwargs.items() if not name.startswith("__")}


def invalid_kwargs(invalid_kwargs: Any, raise_exc: bool = True) -> str:
    if isinstance(invalid_kwargs, dict):
        invalid_kwargs = [f"{name}={value}" for name, value in invalid_kwargs.items()]
    message = "The following keyword arguments are not valid: " + ", ".join(invalid_kwargs)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s: Any, **kwargs: Any) -> Any:
    import shlex

    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val: Any) -> List[Any]:
    return val if isinstance(val, list) else [item.strip() for item in str(val).split(",")]
