"""The loaders that a module makes for itself. Each is the one that the child has already."""

import functools
from typing import Any, Dict, Mapping

from _saltire import dunders

MATCHERS = [
    "compound",
    "glob",
    "grain",
    "grain_pcre",
    "ipcidr",
    "list",
    "pcre",
    "pillar",
    "pillar_pcre",
]


def minion_mods(opts: object, *_args: Any, **_kwargs: Any) -> dunders.Functions:
    return dunders.functions("modules")


def states(opts: object, *_args: Any, **_kwargs: Any) -> dunders.Functions:
    return dunders.functions("states")


def utils(opts: object, *_args: Any, **_kwargs: Any) -> dunders.Functions:
    return dunders.functions("utils")


def runner(opts: object, *_args: Any, **_kwargs: Any) -> dunders.Functions:
    return dunders.functions("runners")


def grains(opts: object, *_args: Any, **_kwargs: Any) -> Dict[Any, Any]:
    return dunders.grains.copy()


def matchers(opts: Mapping[str, Any], *_args: Any, **_kwargs: Any) -> Dict[str, dunders.Function]:
    """They match the id in `opts`, and the grains and the pillar that the caller has."""

    def matcher(name: str) -> dunders.Function:
        match = dunders.built_in("modules", "match." + name)
        is_by_id = name in ("compound", "glob", "list", "pcre")
        return functools.partial(match, minion_id=opts.get("id")) if is_by_id else match

    return {f"{name}_match.match": matcher(name) for name in MATCHERS}
