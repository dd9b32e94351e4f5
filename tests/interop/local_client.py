"""Uses a master as Salt's own Python clients do, and prints what came back as JSON."""

import json
import sys

import salt.client
import salt.config
import salt.utils.event


def main(config_file: str) -> None:
    options = salt.config.client_config(config_file)
    bus = salt.utils.event.get_master_event(options, options["sock_dir"], listen=True)
    client = salt.client.LocalClient(config_file)
    # Longer than a test may take, so a result that shows only at the timeout fails it.
    results = client.cmd("*", "test.echo", kwarg={"text": "héllo"}, timeout=3600)
    returned = bus.get_event(wait=60, tag="salt/job/*/ret/web", match_type="fnmatch")
    bus.fire_event({"answer": 42}, "from/python")
    echoed = bus.get_event(wait=60, tag="from/python")
    print(json.dumps([results, returned["return"], echoed["answer"]]))


if __name__ == "__main__":
    main(sys.argv[1])
