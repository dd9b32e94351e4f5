"""Salt's data as a line of JSON. Bytes, and dicts with keys other than text, travel under tags."""

import json
import re
from collections.abc import ItemsView, KeysView, Mapping, Sequence, ValuesView
from typing import Any, Dict

BYTES, PAIRS = "\0bytes", "\0pairs"
ESCAPED = re.compile("[\\udc80-\\udcff]")
ODD_KEY = re.compile("^\\0|" + ESCAPED.pattern)


def plain(data: Any) -> Any:
    """What JSON can hold of `data`. An object that it cannot hold becomes its text."""
    if data is None or isinstance(data, (bool, int, float)):
        return data
    if isinstance(data, str):
        # That is how Python holds a file's name that is not UTF-8.
        return plain(data.encode(errors="surrogateescape")) if ESCAPED.search(data) else data
    if isinstance(data, Mapping):
        if all(isinstance(key, str) and not ODD_KEY.search(key) for key in data):
            return {key: plain(value) for key, value in data.items()}
        return {PAIRS: [[plain(key), plain(value)] for key, value in data.items()]}
    if isinstance(data, (bytes, bytearray)):
        return {BYTES: data.hex()}
    if isinstance(data, (Sequence, set, frozenset, KeysView, ValuesView, ItemsView)):
        return [plain(item) for item in data]
    return str(data)


def encode(message: Dict[str, Any]) -> bytes:
    text = json.dumps(plain(message), ensure_ascii=False)
    return text.encode("utf-8", "replace") + b"\n"


def decode(line: bytes) -> Dict[str, Any]:
    message: Dict[str, Any] = json.loads(line.decode(), object_hook=_untag)
    return message


def _untag(data: Dict[str, Any]) -> Any:
    if BYTES in data:
        return bytes.fromhex(data[BYTES])
    if PAIRS in data:
        return {tuple(key) if isinstance(key, list) else key: value for key, value in data[PAIRS]}
    return data
