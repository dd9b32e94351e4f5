"""Salt's YAML, by Saltire's own reader and writer. It needs no PyYAML."""

from typing import IO, Any, Optional

from _saltire.dunders import built_in
from _saltire.link import ask
from salt.exceptions import SaltInvocationError


class YAMLError(Exception):
    pass


def safe_load(stream: Any) -> Any:
    text = stream.read() if hasattr(stream, "read") else stream
    try:
        return ask("load_yaml", text=text.decode() if isinstance(text, bytes) else text)
    except SaltInvocationError as error:
        raise YAMLError(str(error)) from None


def safe_dump(data: Any, stream: Optional[IO[str]] = None, **kwargs: Any) -> Optional[str]:
    text: str = built_in("modules", "slsutil.serialize")("yaml", data, **kwargs) + "\n"
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
