from typing import Any, Optional


def to_unicode(s: Any, encoding: Optional[str] = None, errors: str = "strict") -> str:
    if isinstance(s, (bytes, bytearray)):
        return s.decode(encoding or "utf-8", errors)
    if isinstance(s, str):
        return s
    raise TypeError(f"expected str, bytes, or bytearray not {type(s)}")


to_str = to_unicode


def to_bytes(s: Any, encoding: Optional[str] = None, errors: str = "strict") -> bytes:
    if isinstance(s, (bytes, bytearray)):
        return bytes(s)
    return to_unicode(s).encode(encoding or "utf-8", errors)


def to_num(text: Any) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def dequote(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value
