"""`import salt.modules.cmdmod` gives Saltire's built-in `cmd` functions, and so on."""

from _saltire.facade import install

__path__ = install(
    __name__,
    "modules",
    {
        "aptpkg": "pkg",
        "cmdmod": "cmd",
        "debconfmod": "debconf",
        "groupadd": "group",
        "ini_manage": "ini",
        "linux_acl": "acl",
        "linux_shadow": "shadow",
        "linux_sysctl": "sysctl",
        "localemod": "locale",
        "logmod": "log",
        "mod_random": "random",
        "sysmod": "sys",
        "systemd_service": "service",
        "useradd": "user",
        "virtualenv_mod": "virtualenv",
        "yumpkg": "pkg",
    },
)
