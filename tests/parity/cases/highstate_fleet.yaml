setup: fleet
config: "state_output_profile: false"
normalise: [jid]
files:
  srv/salt/good.sls: "changed: test.succeed_with_changes\nclean: test.nop"
  srv/salt/bad.sls: "failed: test.fail_without_changes\nclean: test.nop"
cases:
  - name: exit codes
    run:
      - salt web1 state.apply good
      - salt web1 state.apply bad --force-color
      - salt web1 state.apply absent
  - name: flags
    run:
      - salt web1 state.apply good --state-output=terse
      - salt web1 state.apply good --state-verbose=False
      - salt web1 state.apply good --output-diff
  - name: filtering by keyword
    run: salt web1 state.apply bad --state-output=filter terse=False,None
  - name: batch
    run:
      - salt -b1 web1 state.apply good
      - salt -b1 web1 state.apply bad
      - salt -b1 web1 state.apply absent
  - name: static
    run: salt --static web1 state.apply good
  - name: data that is no state run
    run:
      - salt --static --out=highstate web1 test.ping
      - "salt --static --out=highstate web1 test.echo '{a: 1}'"
      - "salt --static --out=highstate web1 test.echo '{\"a_|-b_|-c_|-d\": {result: true, __run_num__: 0}}'"
  - name: looking a job up
    run:
      - salt --show-jid web1 state.apply bad | sed -n 's/^jid. //p' > jid
      - salt-run jobs.lookup_jid $(cat jid)
      - salt-run jobs.lookup_jid $(cat jid) --state-output=terse
      - salt-run jobs.lookup_jid $(cat jid) --state-verbose=False
