"""Reading a beacon's list of settings."""

from typing import Any, Container, Dict, List

Settings = List[Dict[str, Any]]


def list_to_dict(config: Settings) -> Dict[str, Any]:
    return {key: value for item in config for key, value in item.items()}


def remove_hidden_options(config: Settings, whitelist: Container[str]) -> Settings:
    def is_hidden(key: str) -> bool:
        return key.startswith("_") and key not in whitelist

    config[:] = [item for item in config if not any(map(is_hidden, item))]
    return config
