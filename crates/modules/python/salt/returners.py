"""A returner's settings."""

from typing import Any, Dict, Mapping, Optional

from _saltire import dunders

Data = Dict[str, Any]


def get_returner_options(
    virtualname: Optional[str] = None,
    ret: Optional[Data] = None,
    attrs: Optional[Dict[str, str]] = None,
    **kwargs: Any,
) -> Data:
    """The options that `attrs` names. The job's `ret_kwargs` win, and then its `ret_config`."""
    ret, defaults = ret or {}, kwargs.get("defaults") or {}
    option = dunders.functions("modules")["config.option"]

    def under(prefix: object, name: str) -> Any:
        section = option(prefix, {})
        is_there = isinstance(section, Mapping) and name in section
        return section[name] if is_there else option(f"{prefix}.{name}")

    found = {}
    for key, name in (attrs or {}).items():
        alternative = ret.get("ret_config") and under(f"{ret['ret_config']}.{virtualname}", name)
        value = alternative or under(virtualname, name)
        if value not in (None, ""):
            found[key] = value
        elif key in defaults:
            found[key] = defaults[key]

    profile_name = found.get(kwargs.get("profile_attr", ""))
    profile = profile_name and option(profile_name)
    if profile:
        for key, name in kwargs["profile_attrs"].items():
            found[key] = profile.get(f"{virtualname}.{name}")
    return {**found, **ret.get("ret_kwargs", {})}
