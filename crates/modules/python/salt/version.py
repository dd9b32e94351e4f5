"""The release of Salt whose behaviour Saltire has."""

from _saltire.link import ask

__version__: str = ask("version")
__version_info__ = tuple(int(part) for part in __version__.split("."))
