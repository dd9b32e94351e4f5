import ipaddress
import socket
from typing import Any, Callable

from _saltire.dunders import built_in


def _function(name: str) -> Callable[..., Any]:
    return built_in("modules", "network." + name)


calc_net = _function("calc_net")
hw_addr = _function("hw_addr")
interface = _function("interface")
interface_ip = _function("interface_ip")
interfaces = _function("interfaces")
ip_addrs = _function("ip_addrs")
ip_addrs6 = _function("ip_addrs6")
subnets = _function("subnets")
subnets6 = _function("subnets6")


def in_subnet(cidr: str, addr: Any = None) -> bool:
    """Whether one of the addresses, by default this host's, is in the network."""
    if addr is None:
        return bool(_function("in_subnet")(cidr))
    addresses = addr if isinstance(addr, (list, tuple)) else [addr]
    return any(_function("ip_in_subnet")(str(address), cidr) for address in addresses)


def get_fqhostname() -> str:
    return socket.getfqdn()


def _version(address: Any) -> int:
    try:
        return ipaddress.ip_address(address).version
    except ValueError:
        return 0


def is_ip(ip_addr: Any) -> bool:
    return _version(ip_addr) != 0


def is_ipv4(ip_addr: Any) -> bool:
    return _version(ip_addr) == 4


def is_ipv6(ip_addr: Any) -> bool:
    return _version(ip_addr) == 6
