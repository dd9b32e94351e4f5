"""Saltire runs on Linux, and has no proxy minions."""


def is_linux() -> bool:
    return True


def _is_another() -> bool:
    return False


is_aix = is_darwin = is_freebsd = is_junos = is_netbsd = is_openbsd = _is_another
is_proxy = is_smartos = is_sunos = is_windows = _is_another
