# Running commands.
files:
  srv/salt/args.sh: "#!/bin/sh\nfor word; do echo \"<$word>\"; done; echo \"${0##*.}\" >&2; exit $#\n"
  srv/salt/bare: "echo no interpreter named; exit 4\n"
normalise: [pid, root]
cases:
  - name: each function's share of the result
    run:
      - salt-call --local cmd.run 'echo out; echo err >&2; exit 3'
      - salt-call --local cmd.run_all 'echo out; echo err >&2; exit 3' --out=json
      - salt-call --local cmd.run_stdout 'echo out; echo err >&2'
      - salt-call --local cmd.run_stderr 'echo out; echo err >&2'
      - salt-call --local cmd.retcode 'kill -9 $$'
      - salt-call --local cmd.shell 'echo a | tr a b'
  - name: without a shell
    run:
      - "salt-call --local cmd.run 'echo $HOME \"a  b\" | c' python_shell=False"
      - salt-call --local cmd.run '[echo, 1, a b]' python_shell=False
      - salt-call --local cmd.run absent-program python_shell=False cwd=/ output_loglevel=info 2>&1 | tail -n1
  - name: the environment
    run:
      - "salt-call --local cmd.run 'echo $A.$B.$LC_TIME' env='{A: 1, B: null}'"
      - "salt-call --local cmd.run '/usr/bin/env' env='[{A: x}]' clean_env=True reset_system_locale=False python_shell=False"
      - "salt-call --local cmd.run 'echo $PATH' env='{PATH: /bin}' prepend_path=/opt"
      - NOTIFY_SOCKET=x salt-call --local cmd.run 'echo "<$NOTIFY_SOCKET>"'
  - name: folder, shell and umask
    run:
      - salt-call --local cmd.run 'pwd; echo $0; umask' cwd=@ROOT@/srv shell=/bin/sh umask=027
      - salt-call --local cmd.run pwd cwd=relative 2>&1 | tail -n1
      - salt-call --local cmd.run pwd shell=/absent 2>&1 | tail -n1
      - salt-call --local cmd.run pwd umask=0 2>&1 | tail -n1
      - salt-call --local cmd.run pwd runas=no-such-user 2>&1 | tail -n1
  - name: input
    run:
      - salt-call --local cmd.run cat 'stdin=a\nb' --out=json
      - salt-call --local cmd.run cat 'stdin=a\nb' stdin_raw_newlines=True --out=json
      - echo piped | salt-call --local cmd.run cat
  - name: output
    run:
      - salt-call --local cmd.run 'printf " a \n"' rstrip=False --out=json
      - salt-call --local cmd.run 'printf "caf\351"' --out=json
      - salt-call --local cmd.run 'printf "caf\351"' output_encoding=latin-1 --out=json
      - salt-call --local cmd.run_all 'echo secret' hide_output=True --out=json
      - salt-call --local cmd.run_all 'echo err >&2' redirect_stderr=True --out=json
  - name: what counts as success
    run:
      - salt-call --local cmd.retcode 'exit 3' ignore_retcode=True
      - salt-call --local cmd.retcode 'exit 3' success_retcodes=2,3
      - salt-call --local cmd.retcode 'echo fine; exit 3' success_stdout='[fin]'
      - salt-call --local cmd.run 'echo why; exit 3' raise_err=True 2>&1 | tail -n1
  - name: a timeout
    run: salt-call --local cmd.run_all 'exec sleep 600' timeout=0.1 ignore_retcode=True --out=json
  - name: in the background
    run: salt-call --local cmd.run_all 'exit 3' bg=True --out=json
  - name: scripts
    run:
      - "salt-call --local cmd.script salt://args.sh 'a \"b c\"' --out=json"
      - salt-call --local cmd.script @ROOT@/srv/salt/args.sh --out=json
      - salt-call --local cmd.script_retcode salt://bare
      - salt-call --local cmd.script salt://absent ignore_retcode=True --out=json
      - salt-call --local cmd.exec_code sh 'echo $#:$1' args='a b'
  - name: finding programs
    run:
      - PATH=/bin:$PATH salt-call --local cmd.which sh
      - salt-call --local cmd.which_bin '[absent-program, /bin/sh]'
      - salt-call --local cmd.has_exec absent-program
  - name: forbidden commands
    config: "cmd_blacklist_glob: ['id*']"
    run: salt-call --local cmd.run 'id -u' 2>&1 | tail -n1
