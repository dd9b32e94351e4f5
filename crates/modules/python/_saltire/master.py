"""The way from Salt's clients to the master on whose host this runs."""

from typing import Any

from . import dunders


def call(function: str, *args: Any, **kwargs: Any) -> Any:
    """Calls one of the `saltutil` functions that only the master's host has."""
    from salt.exceptions import SaltClientError

    name = "saltutil." + function
    if name not in dunders.functions("modules"):
        raise SaltClientError("This client works only in code that the master runs")
    return dunders.built_in("modules", name)(*args, **kwargs)
