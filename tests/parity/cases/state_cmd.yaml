files:
  srv/salt/say.sh: |
    #!/bin/sh
    echo "$# [$1] [$2] $GREETING"
  srv/salt/fail.sh: |
    #!/bin/sh
    echo why >&2; exit 3
  srv/salt/stateful.sh: |
    #!/bin/sh
    echo working; echo "changed=${1:-yes} comment='Did it'"
  srv/salt/template.sh: |
    #!/bin/sh
    echo {{ who }} {{ what }} {{ grains.id }}
cases:
  - name: run
    sls: |
      echo out; echo err >&2: cmd.run
      several lines:
        cmd.run:
          - name: |
              echo one | tr a-z A-Z
              echo two
  - name: failure
    sls: |
      echo why >&2; exit 3: cmd.run
      still a failure:
        cmd.run: [name: exit 4, ignore_retcode: true]
  - name: cwd
    before: mkdir -p work/here
    sls: |
      touch made; pwd:
        cmd.run: [cwd: "@ROOT@/work/here"]
      absent:
        cmd.run: [name: pwd, cwd: "@ROOT@/work/absent"]
  - name: env
    sls: |
      dict:
        cmd.run: [name: echo $A $B, env: {A: one, B: 2}]
      list:
        cmd.run: [name: echo $A $B, env: [A: one, B: yes]]
      text:
        cmd.run: [name: echo $A, env: A=one]
      clean:
        cmd.run: [name: "echo [$SALT_CONFIG_DIR]", clean_env: true]
  - name: prepend_path
    sls: |
      echo ${PATH%%:*}:
        cmd.run: [prepend_path: /opt/first]
  - name: shell
    sls: |
      bash:
        cmd.run: [name: "echo {a,b}", shell: /bin/bash]
      absent:
        cmd.run: [name: echo, shell: /bin/absent]
  - name: runas
    sls: |
      nobody:
        cmd.run: [name: id -un, runas: nobody, cwd: /, shell: /bin/sh]
      unknown:
        cmd.run: [name: id -un, runas: no-such-user]
      user has no effect:
        cmd.run: [name: id -un, user: nobody]
  - name: umask
    before: mkdir -p work
    sls: |
      umask; touch @ROOT@/work/private:
        cmd.run: [umask: "077"]
  - name: stdin
    sls: |
      cat:
        cmd.run: [stdin: 'one\ntwo']
  - name: timeout
    sls: |
      late:
        cmd.run: [name: exec sleep 60, timeout: 0.2]
      forgiven:
        cmd.run: [name: exec sleep 60, timeout: 0.2, ignore_timeout: true]
      not forgiven:
        cmd.run: [name: exit 1, timeout: 60, ignore_timeout: true]
  - name: signs of success
    sls: |
      code:
        cmd.run: [name: exit 2, success_retcodes: [1, 2]]
      other code:
        cmd.run: [name: exit 3, success_retcodes: 2]
      stdout:
        cmd.run: [name: echo already there; exit 1, success_stdout: [already]]
      stderr:
        cmd.run: [name: echo already there >&2; exit 1, success_stderr: already]
  - name: hidden output
    sls: |
      hidden:
        cmd.run: [name: echo secret; echo more >&2, hide_output: true]
      unlogged:
        cmd.run: [name: echo secret, output_loglevel: quiet]
  - name: background
    sls: |
      exit 1:
        cmd.run: [bg: true]
  - name: creates
    before: mkdir -p work
    sls: |
      echo once >> @ROOT@/work/log:
        cmd.run: [creates: "@ROOT@/work/log"]
  - name: stateful pairs
    sls: |
      {% for line in ['echo first; echo changed=yes comment=Done more=1', 'echo changed=True', 'echo changed=no comment=Idle', 'echo other=1', 'true', 'echo oops >&2', 'echo changed=1; exit 1'] %}
      state {{ loop.index }}:
        cmd.run: [name: "{{ line }}", stateful: true]
      {% endfor %}
  - name: stateful JSON
    sls: |
      changed:
        cmd.run:
          - name: |
              echo '{"changed": true, "comment": "Done", "list": [1], "retcode": "mine"}'
          - stateful: true
      unchanged:
        cmd.run:
          - name: |
              echo '{"changed": false}'
          - stateful: true
  - name: stateful nonsense
    sls: |
      {% for line in ['echo two words', 'echo a=b=c', 'echo [1]'] %}
      state {{ loop.index }}:
        cmd.run: [name: "{{ line }}", stateful: true]
      {% endfor %}
  - name: test_name
    sls: |
      {% for answer in ('yes', 'no') %}
      answer {{ answer }}:
        cmd.run:
          - name: echo; echo changed={{ answer }} comment=Real
          - stateful: [test_name: echo; echo changed={{ answer }} comment=Dry]
      {% endfor %}
  - name: wait
    sls: |
      changed: test.succeed_with_changes
      clean: test.nop
      echo woken $A:
        cmd.wait: [watch: [changed], env: {A: up}]
      echo asleep:
        cmd.wait: [watch: [clean]]
      echo watch:
        cmd.watch: [watch: [changed]]
  - name: a watching run runs once
    before: mkdir -p work
    sls: |
      changed: test.succeed_with_changes
      echo ran >> @ROOT@/work/log:
        cmd.run: [watch: [changed]]
  - name: stateful wait
    sls: |
      changed: test.succeed_with_changes
      echo; echo changed=yes comment=Done:
        cmd.wait: [watch: [changed], stateful: true]
  - name: listen
    sls: |
      echo heard:
        cmd.wait: [listen: [test: changed]]
      changed: test.succeed_with_changes
  - name: script
    sls: |
      salt://say.sh: cmd.script
      by source:
        cmd.script: [name: named, source: salt://say.sh, env: {GREETING: hi}]
      salt://fail.sh: cmd.script
  - name: a script's arguments
    sls: |
      text:
        cmd.script: [source: salt://say.sh, args: "'a b' c"]
      list:
        cmd.script: [source: salt://say.sh, args: [a b, $HOME]]
      say one two:
        cmd.script: [source: salt://say.sh]
  - name: a local script
    sls: |
      local:
        cmd.script: [source: "@ROOT@/srv/salt/say.sh", cwd: "@ROOT@"]
  - name: a script that cannot run
    sls: |
      salt://absent.sh: cmd.script
      cwd:
        cmd.script: [source: salt://say.sh, cwd: /absent]
      env:
        cmd.script: [source: salt://say.sh, env: text]
      context:
        cmd.script: [source: salt://say.sh, context: [1]]
      defaults:
        cmd.script: [source: salt://say.sh, defaults: text]
  - name: a script's options
    sls: |
      hidden:
        cmd.script: [source: salt://say.sh, hide_output: true]
      forgiven:
        cmd.script: [source: salt://fail.sh, success_retcodes: [3]]
      nobody:
        cmd.script: [source: salt://say.sh, runas: nobody, cwd: /tmp, shell: /bin/sh]
  - name: a script as a template
    sls: |
      rendered:
        cmd.script:
          - source: salt://template.sh
          - template: jinja
          - defaults: {who: default, what: kept}
          - context: {who: context}
      keywords:
        cmd.script: [source: salt://template.sh, template: jinja, who: one, what: two]
  - name: a stateful script
    sls: |
      plain:
        cmd.script: [source: salt://stateful.sh, stateful: true]
      real yes:
        cmd.script: [source: salt://stateful.sh, stateful: [test_name: dry no]]
  - name: wait_script
    sls: |
      changed: test.succeed_with_changes
      woken:
        cmd.wait_script: [source: salt://say.sh, args: up, watch: [changed]]
      asleep:
        cmd.wait_script: [source: salt://say.sh]
