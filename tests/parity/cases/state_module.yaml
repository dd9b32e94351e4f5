cases:
  - name: by name
    sls: |
      test.ping: module.run
      echo:
        module.run: [name: test.echo, text: hello, unused: 1]
  - name: by name, with m_ in front
    sls: |
      hash:
        module.run: [name: test.cross_test, func: test.echo, args: [hi]]
      option:
        module.run: [name: cp.is_cached, path: salt://absent, m_saltenv: base]
      which:
        module.run: [name: archive.is_encrypted]
  - name: by name, with args and kwargs
    sls: |
      both:
        module.run: [name: test.arg, args: [1, two], kwargs: {a: b}]
      bad args:
        module.run: [name: test.arg, args: one]
      bad kwargs:
        module.run: [name: test.arg, kwargs: [1]]
  - name: by name, with an argument missing
    sls: |
      test.echo: module.run
  - name: by name, results
    sls: |
      {% for value in ['false', 'null', '{result: false}', '{a: {retcode: 2}}', '{retcode: 0, result: null}', '[false]'] %}
      state {{ loop.index }}:
        module.run: [name: test.echo, text: {{ value }}]
      {% endfor %}
  - name: by name, raising
    sls: |
      raises:
        module.run: [name: test.exception, message: Boom]
      fails:
        module.run: [name: cmd.run, cmd: pwd, cwd: /absent]
  - name: a command gets no shell
    sls: |
      old:
        module.run: [name: cmd.run, cmd: echo a; echo b]
      new:
        module.run: [cmd.run: [echo a; echo b]]
  - name: runas
    sls: |
      old:
        module.run: [name: cmd.run, cmd: id -un, cwd: /, runas: nobody]
      new:
        module.run: [cmd.run: [id -un, cwd: /], runas: nobody]
  - name: each
    sls: |
      one:
        module.run:
          - test.ping:
      several:
        module.run:
          - name: ignored
          - test.echo:first: [hello]
          - test.echo:second: [text: again]
          - test.arg: [1, a: b, two, c: d]
  - name: each, results
    sls: |
      mixed:
        module.run:
          - test.echo:fine: [text: {comment: Fine}]
          - test.false:
          - test.echo:result: [text: {result: false, comment: Broke}]
          - test.echo:retcode: [text: {retcode: 1}]
          - test.echo:none: [null]
  - name: each, with an argument missing
    sls: |
      missing:
        module.run:
          - test.echo:
          - test.ping:
  - name: use_superseded
    config: "use_superseded: [module.run]"
    sls: |
      new:
        module.run: [test.echo: [hello]]
      old:
        module.run: [name: test.echo, text: hello]
  - name: wait
    sls: |
      changed: test.succeed_with_changes
      old:
        module.wait: [name: test.echo, text: woken, watch: [changed]]
      new:
        module.wait: [test.echo: [woken], watch: [changed]]
      alias:
        module.watch: [name: test.ping, watch: [changed]]
      asleep:
        module.wait: [name: test.ping]
  - name: onchanges
    sls: |
      clean: test.nop
      held:
        module.run: [test.echo: [no], onchanges: [clean]]
