"""Helpers. As in Salt, one that another has imported is an attribute here, so each is found on use."""

import importlib
import sys
from types import ModuleType


class _Package(ModuleType):
    def __getattr__(self, name: str) -> ModuleType:
        try:
            return importlib.import_module(f"{__name__}.{name}")
        except ImportError:
            raise AttributeError(
                f"Saltire's own `salt` package has no 'salt.utils.{name}'. "
                "With `installed_salt`, all of Salt's is there"
            ) from None


sys.modules[__name__].__class__ = _Package
