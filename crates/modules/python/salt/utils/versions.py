import functools
import operator
import re
from typing import Any, Callable, List, Optional, Tuple

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


@functools.total_ordering
class LooseVersion:
    """Compares runs of digits as numbers, and the rest as text."""

    def __init__(self, vstring: object) -> None:
        self.vstring = str(vstring)
        parts = [part for part in re.split(r"(\d+|[a-z]+)|\.", self.vstring) if part]
        self.version: List[Any] = [int(part) if part.isdigit() else part for part in parts]

    def _key(self) -> List[Tuple[bool, Any]]:
        return [(isinstance(part, str), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(other)._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(other)._key()

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __str__(self) -> str:
        return self.vstring


def version_cmp(pkg1: object, pkg2: object, ignore_epoch: bool = False) -> int:
    one, other = (
        LooseVersion(str(version).split(":", 1)[-1] if ignore_epoch else version)
        for version in (pkg1, pkg2)
    )
    return (one > other) - (one < other)


def compare(
    ver1: object = "",
    oper: str = "==",
    ver2: object = "",
    cmp_func: Optional[Callable[..., Optional[int]]] = None,
    ignore_epoch: bool = False,
) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order is not None and bool(OPERATORS[oper](order, 0))
