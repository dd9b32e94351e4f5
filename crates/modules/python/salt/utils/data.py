from typing import Any, Dict, List, Mapping, Optional

from _saltire.link import ask


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    """The value at a path such as `users:0:name`."""
    path = key if isinstance(key, (list, tuple)) else str(key).split(delimiter)
    try:
        for step in path:
            data = _child(data, step)
    except (LookupError, TypeError, ValueError):
        return default
    return data


def _child(data: Any, step: Any) -> Any:
    if not isinstance(data, list):
        is_there = step in data or not isinstance(step, str)
        return data[step if is_there else ask("load_yaml", text=step)]
    is_index = str(step).lstrip("-").isdigit()
    key = int(step) if is_index else step
    holders = [item for item in data if isinstance(item, dict) and key in item]
    return holders[0][key] if holders else data[int(step)]


def compare_dicts(
    old: Optional[Mapping[Any, Any]] = None, new: Optional[Mapping[Any, Any]] = None
) -> Dict[Any, Dict[str, Any]]:
    old, new = old or {}, new or {}
    return {
        key: {"old": old.get(key, ""), "new": new[key]}
        if key in new
        else {"new": "", "old": old[key]}
        for key in {**old, **new}
        if key not in old or key not in new or old[key] != new[key]
    }


def compare_lists(old: List[Any], new: List[Any]) -> Dict[str, List[Any]]:
    added = [item for item in new if item not in old]
    removed = [item for item in old if item not in new]
    return {name: items for name, items in (("new", added), ("old", removed)) if items}


def decode(data: Any, encoding: Optional[str] = None, errors: str = "strict") -> Any:
    """A copy with text in place of bytes, and lists in place of tuples."""
    if isinstance(data, (bytes, bytearray)):
        return data.decode(encoding or "utf-8", errors)
    if isinstance(data, Mapping):
        return {
            key if isinstance(key, tuple) else decode(key, encoding, errors): decode(
                value, encoding, errors
            )
            for key, value in data.items()
        }
    if isinstance(data, (list, tuple)):
        return [decode(item, encoding, errors) for item in data]
    return data
