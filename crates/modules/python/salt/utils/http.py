from typing import Any

from _saltire.dunders import built_in


def query(url: str, method: str = "GET", *, opts: object = None, **kwargs: Any) -> Any:
    """Saltire's `http.query`, which has the options already."""
    return built_in("modules", "http.query")(url, method=method, **kwargs)
