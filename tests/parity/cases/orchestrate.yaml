# Each step that can fail has one minion, since Salt names several in no fixed order.
setup: fleet
config: "id: boss\nstate_output_profile: false"
normalise: [jid, time, user]
files:
  srv/salt/good.sls: "changed: test.succeed_with_changes"
  srv/salt/clean.sls: "clean: test.nop"
  srv/salt/bad.sls: "failed: test.fail_without_changes"
  srv/salt/inner.sls: "test.ping: {salt.function: [tgt: db1]}"
  srv/salt/states.sls: |
    changes: {salt.state: [tgt: web1, sls: [good, clean]]}
    none: {salt.state: [tgt: 'role:db', tgt_type: grain, sls: clean]}
    batch: {salt.state: [tgt: web2, sls: clean, batch: 1]}
    excused: {salt.state: [tgt: web1, sls: bad, fail_minions: web1]}
    allowed: {salt.state: [tgt: web1, sls: bad, allow_fail: 1]}
    fails: {salt.state: [tgt: web1, sls: bad]}
    held: {salt.state: [tgt: web1, sls: good, require: [fails]]}
    absent: {salt.state: [tgt: web1, sls: absent]}
    nobody: {salt.state: [tgt: 'none*', sls: good]}
    nothing: {salt.state: [tgt: web1]}
  srv/salt/calls.sls: |
    test.echo: {salt.function: [tgt: web1, arg: [{{ pillar.word }}]]}
    cmd.run: {salt.function: [tgt: [db1], tgt_type: list, kwarg: {cmd: exit 3}]}
    test.false: {salt.function: [tgt: web2]}
    test.arg: {salt.runner: [arg: [1], two: 2]}
    key.list: {salt.wheel: [match: acc]}
    inner: {salt.runner: [name: state.orchestrate, mods: inner]}
    left out: test.fail_without_changes
  srv/salt/dry.sls: |
    good: {salt.state: [tgt: web1, sls: good]}
    test.ping: {salt.function: [tgt: web1]}
    test.arg: salt.runner
    key.list_all: salt.wheel
    some/tag: {salt.wait_for_event: [id_list: [web1]]}
  srv/salt/parallel.sls: |
    both:
      salt.parallel_runners:
        - runners:
            one: [name: test.arg, kwarg: {a: 1}]
            two: [name: test.arg]
cases:
  - name: execute and send
    run:
      - salt-run salt.execute web1 test.echo '[hi]'
      - salt-run salt.cmd saltutil.cmd db1 test.ping --out=json
      - salt-run event.send some/tag
  - name: states
    run: salt-run state.orchestrate states | grep -v '^No minions matched'
  - name: functions, runners and the wheel
    run: "salt-run state.orch calls pillar='{word: hi}' exclude='[{id: left out}]'"
  - name: a dry run
    run: salt-run state.sls dry test=True
  - name: a file that is not there
    run: [salt-run state.orch absent, salt-run state.orch absent --out=json]
  - name: showing
    run: salt-run state.orchestrate_show_sls inner
  - name: a stored result
    run:
      - salt-run test.arg 1 --jid 20300101000000000001
      - salt-run jobs.lookup_jid 20300101000000000001
  - name: syncing a minion
    run:
      - mkdir srv/salt/_states; echo 'x = 1' > srv/salt/_states/own.py
      - salt web1 saltutil.sync_all --out=json --out-indent=-1
      - salt web1 saltutil.sync_states
      - salt web1 saltutil.refresh_modules
