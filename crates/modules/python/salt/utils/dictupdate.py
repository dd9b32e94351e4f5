from typing import Any, Mapping

from _saltire.dunders import built_in


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    """Merges `upd` into `dest`, and gives that."""
    if not (isinstance(dest, Mapping) and isinstance(upd, Mapping)):
        raise TypeError("Cannot update using non-dict types in dictupdate.update()")
    target: Any = dest
    for key, new in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            target[key] = old + [item for item in new if item not in old]
        else:
            target[key] = new
    return dest


merge = built_in("modules", "slsutil.merge")
