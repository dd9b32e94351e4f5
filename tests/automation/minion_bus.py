"""Listens and fires on a minion's bus with Salt's own library, as operators' scripts do."""

import json
import sys

import salt.config
import salt.utils.event


def main(config_file: str) -> None:
    options = salt.config.minion_config(config_file)
    bus = salt.utils.event.get_event("minion", opts=options, listen=True)
    bus.fire_event({"answer": 42}, "from/python")
    echoed = bus.get_event(wait=60, tag="from/python")
    bus.fire_master({"answer": 43}, "to/master")
    bus.fire_event({}, "pillar_refresh")
    refreshed = bus.get_event(wait=60, tag="/salt/minion/minion_pillar_refresh_complete")
    print(json.dumps([echoed["answer"], refreshed["complete"]]))


if __name__ == "__main__":
    main(sys.argv[1])
