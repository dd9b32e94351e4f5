# A site's own runners, returners, beacons and external pillars, under a master.
setup: fleet
config: "state_output_profile: false"
files:
  srv/salt/_runners/site.py: |
    import salt.client
    import salt.runner
    import salt.utils.event
    import salt.wheel


    def greet(name, greeting="Hello", **kwargs):
        """Greets somebody."""
        return f"{greeting}, {name}"


    def surroundings():
        return [__opts__["__role"], len(__jid__), __tag__ == f"salt/run/{__jid__}"]


    def nested():
        return [__salt__["site.greet"]("inner"), __salt__["test.arg"](1, a=2)]


    def chatty():
        print("working")
        return "done"


    def styled():
        return {"outputter": "json", "data": {"a": [1]}}


    def ask():
        client = salt.client.get_local_client(__opts__["conf_file"])
        answers = [
            client.cmd("web*", "test.echo", ["hi"]),
            client.cmd(["db1"], "test.echo", tgt_type="list", kwarg={"text": 5}),
            client.cmd("web1", ["test.ping", "test.echo"], [[], ["x"]]),
            {key: sorted(it) for key, it in client.cmd("db1", "test.ping", full_return=True).items()},
            [[(key, it["ret"]) for key, it in one.items()] for one in client.cmd_iter("db1", "test.ping")],
            list(client.cmd_batch("db1", "test.ping", batch="1")),
        ]
        return answers + [len(client.cmd_async("db1", "test.ping"))]


    def clients():
        runner, wheel = salt.runner.RunnerClient(__opts__), salt.wheel.WheelClient(__opts__)
        return [
            runner.cmd("site.greet", ["you"], print_event=False),
            wheel.cmd("key.name_match", ["db*"], print_event=False),
        ]


    def echo():
        with salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"]) as bus:
            bus.fire_event({"n": 1}, "other/tag")
            bus.fire_event({"n": 2}, "site/echo")
            heard = bus.get_event(wait=60, tag="site/", full=True)
            return [heard["tag"], heard["data"]["n"], bus.get_event(wait=0.1, tag="never")]
  srv/salt/_runners/manage.py: |
    def up():
        return "the site's own"
  srv/salt/_beacons/queue.py: |
    def validate(config):
        if not any("limit" in item for item in config):
            return False, "It needs a limit."
        return True, "Valid"


    def beacon(config):
        return []
  srv/salt/steps.sls: |
    site.greet: {salt.runner: [arg: [steps]]}
cases:
  - name: sync and call
    run:
      - salt-run saltutil.sync_runners
      - salt-run site.greet you greeting=Hi
      - salt-run site.surroundings
      - salt-run site.nested
      - salt-run site.chatty
      - salt-run site.styled
      - salt-run salt.cmd saltutil.runner site.greet arg='[far]'
  - name: in place of a built-in one
    run: salt-run manage.up
  - name: clients
    run:
      - salt-run site.ask
      - salt-run site.clients
      - salt-run site.echo
  - name: in an orchestration
    normalise: [jid, time]
    run: salt-run state.orchestrate steps --out=json | grep -c 'Hello, steps'
  - name: beacons
    run:
      - salt web1 saltutil.sync_beacons
      - "salt web1 beacons.add queue '[{interval: 60}]'"
      - "salt web1 beacons.add queue '[{limit: 5}]'"
      - salt web1 beacons.list
      - salt web1 beacons.list_available | grep -c -- '- queue$'
