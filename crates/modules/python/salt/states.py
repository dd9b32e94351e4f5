"""`import salt.states.file` gives Saltire's built-in `file` states, and so on."""

from _saltire.facade import install

__path__ = install(
    __name__,
    "states",
    {
        "debconfmod": "debconf",
        "ini_manage": "ini",
        "linux_acl": "acl",
        "pip_state": "pip",
        "virtualenv_mod": "virtualenv",
    },
)
