# What a minion makes of a published job, where that differs from salt-call.
setup: fleet
files:
  srv/salt/d/motd: "Hello\n"
cases:
  - name: the wording of each kind of failure
    run:
      - salt web1 no.such
      - salt web1 test.ping volume=11
      - salt web1 test.raise_exception salt.exceptions.CommandExecutionError why
      - salt web1 test.ping 1 | sed -n 2p
      - "salt web1 test.echo '{success: false}'"
  - name: the job's details reach a function that takes any keyword
    normalise: [jid]
    run: salt web1 test.kwarg a=1 | grep -A1 -e '^ *a:' -e '_fun:' -e '_jid:' -e '_tgt:'
  - name: a published command gets a shell
    run: salt web1 cmd.run 'echo a | tr a b; exit 2'
  - name: files from the master
    node: web1
    normalise: [root]
    run:
      - salt-call cp.get_file salt://d/motd @ROOT@/motd gzip=5 && cat motd
      - salt-call cp.get_dir salt://d @ROOT@/out
      - salt-call cp.hash_file salt://d/motd
      - salt-call event.send my/tag
  - name: a changed grain can be targeted
    run: [salt web1 grains.setval shelf top, "salt -G shelf:top grains.get shelf"]
