cases:
  - name: require of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - require: {{ targets | json }}
      {% endfor %}
  - name: require_any of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - require_any: {{ targets | json }}
      {% endfor %}
  - name: watch of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - watch: {{ targets | json }}
      {% endfor %}
  - name: watch_any of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - watch_any: {{ targets | json }}
      {% endfor %}
  - name: onchanges of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - onchanges: {{ targets | json }}
      {% endfor %}
  - name: onchanges_any of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - onchanges_any: {{ targets | json }}
      {% endfor %}
  - name: onfail of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - onfail: {{ targets | json }}
      {% endfor %}
  - name: onfail_any of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - onfail_any: {{ targets | json }}
      {% endfor %}
  - name: onfail_all of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - onfail_all: {{ targets | json }}
      {% endfor %}
  - name: listen of each outcome
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
      {% for targets in [['same'], ['changed'], ['broken'], ['half'], ['same', 'changed'], ['same', 'broken'], ['changed', 'broken']] %}
      after {{ targets | join(' and ') }}:
        test.succeed_without_changes:
          - listen: {{ targets | json }}
      {% endfor %}
  - name: requisites of different kinds together
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes

      a: {test.succeed_with_changes: [onfail: [same], onchanges: [changed]]}
      b: {test.succeed_with_changes: [onfail: [broken], onchanges: [same]]}
      c: {test.succeed_without_changes: [onfail: [same], onchanges: [changed], watch: [changed]]}
      d: {test.succeed_without_changes: [watch: [changed], onchanges: [same]]}
      e: {test.succeed_without_changes: [require: [broken], onchanges: [same]]}
      f: {test.succeed_without_changes: [require_any: [b, broken]]}
      g: {test.succeed_without_changes: [require: [b], onfail: [e]]}
      h: {test.succeed_with_changes: [watch: [changed]]}
  - name: the reversed forms
    sls: |
      first: test.nop
      second: test.succeed_without_changes
      third: test.succeed_without_changes
      fourth: test.succeed_without_changes
      fifth: {test.succeed_without_changes: [name: by name]}
      cause:
        test.succeed_with_changes:
          - require_in: [test: first]
          - watch_in: [second]
          - onchanges_in: [test: third]
          - onfail_in: [test: fourth]
          - listen_in: [test: by name]
      other: {test.nop: [require_in: [test: by name], watch_in: {test: second}]}
  - name: targets by file, glob, name and bare id
    files:
      srv/salt/lib/init.sls: |
        include: [.inner]
        in lib: test.succeed_with_changes
      srv/salt/lib/inner.sls: |
        inner: test.nop
      srv/salt/empty.sls: ""
      srv/salt/late.sls: |
        late: test.nop
    sls: |
      include: [late, lib, empty]
      by file: {test.succeed_without_changes: [onchanges: [sls: lib], order: 1]}
      by file glob: {test.nop: [require: [sls: 'lib.*'], require_in: [sls: late]]}
      by glob: {test.succeed_without_changes: [watch: [test: 'named *']]}
      by name: {test.nop: [require: [test: named one, id: x]]}
      x: {test.succeed_with_changes: [name: named one]}
  - name: order
    sls: |
      last: {test.nop: [order: last]}
      nearly last: {test.nop: [order: -1]}
      plain: test.nop
      b: {test.nop: [order: 5]}
      a: {test.nop: [order: 5]}
      first: {test.nop: [order: first]}
      fraction: {test.nop: [order: 4.5]}
      pulled forward: test.nop
      early: {test.nop: [order: 2, require: [pulled forward]]}
      word: {test.nop: [order: soon]}
  - name: without automatic order
    config: 'state_auto_order: false'
    sls: |
      z: test.nop
      y: {test.succeed_without_changes: [require: [z]]}
      b: test.succeed_with_changes
      a: {test.nop: [names: [n2, n1]]}
  - name: a chain of requisites against the written order
    sls: |
      a: {test.nop: [require: [d]]}
      b: test.nop
      c: {test.nop: [require: [f]]}
      d: {test.nop: [require: [e]]}
      e: test.nop
      f: {test.nop: [require_in: [b]]}
  - name: names
    sls: |
      many:
        test.configurable_test_state:
          - names: [c, a, c, {b: [changes: true, comment: its own]}]
          - changes: false
          - comment: shared
      after: {test.nop: [onchanges: [test: many]]}
      after one: {test.nop: [onchanges: [test: a]]}
  - name: use and use_in
    sls: |
      model: {test.configurable_test_state: [comment: inherited, changes: false, use_in: [test: given]]}
      taker: {test.configurable_test_state: [use: [test: model], changes: true]}
      given: test.configurable_test_state
  - name: prereq
    sls: |
      drain: {cmd.run: [name: echo drain >> @ROOT@/work/log, prereq: [file: deploy]]}
      deploy: {file.managed: [name: '@ROOT@/work/app', contents: new]}
      afterwards: {cmd.run: [name: echo start >> @ROOT@/work/log, onchanges: [deploy]]}
  - name: prereq_in, and a failure on either side
    sls: |
      fails first: test.fail_without_changes
      guarded: {test.succeed_with_changes: [prereq_in: [test: fails first]]}
      wary: {test.succeed_with_changes: [prereq: [doomed]]}
      doomed: test.fail_without_changes
      idle: {test.succeed_with_changes: [prereq: [settled]]}
      settled: test.succeed_without_changes
  - name: a chain of prereqs
    sls: |
      c: test.succeed_with_changes
      a: {test.succeed_with_changes: [prereq: [b]]}
      b: {test.succeed_with_changes: [prereq: [c]]}
      x: {test.succeed_with_changes: [prereq: [y]]}
      y: {test.succeed_with_changes: [prereq: [z]]}
      z: test.succeed_without_changes
  - name: a prereq on a state with requisites of its own
    sls: |
      before: {test.succeed_with_changes: [prereq: [target, other]]}
      target: {test.succeed_with_changes: [require: [ground]]}
      other: {test.succeed_with_changes: [onchanges: [ground]]}
      ground: test.succeed_without_changes
  - name: a listener runs once, at the end
    sls: |
      listener: {cmd.wait: [name: echo heard >> @ROOT@/work/log, listen: [one, test: two]]}
      one: test.succeed_with_changes
      two: test.succeed_with_changes
      end: {cmd.run: [name: echo end >> @ROOT@/work/log]}
  - name: watch in a module that cannot react
    sls: |
      made: {file.directory: [name: '@ROOT@/work/a', watch: [changed]]}
      not made: {file.directory: [name: '@ROOT@/work/b', watch: [broken]]}
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
  - name: failhard
    sls: |
      a: test.fail_without_changes
      b: {test.fail_without_changes: [failhard: true]}
      c: test.nop
  - name: failhard for all, but for one
    config: 'failhard: true'
    sls: |
      a: {test.fail_without_changes: [failhard: false]}
      b: test.fail_with_changes
      c: {test.nop: [onfail: [b]]}
  - name: onlyif and unless
    sls: |
      {% for key in ['onlyif', 'unless'] %}
      {% for tests in ['/bin/true', '/bin/false', ['/bin/true', '/bin/false'], ['/bin/true', 'exit 0'], true, [true, '/bin/true']] %}
      {{ key }} {{ loop.index }}: {test.succeed_with_changes: [{{ key }}: {{ tests | json }}]}
      {% endfor %}
      {% endfor %}
      both hold: {test.succeed_with_changes: [onlyif: /bin/false, unless: /bin/false]}
      neither holds: {test.succeed_with_changes: [onlyif: /bin/true, unless: /bin/false]}
  - name: conditions that call functions
    sls: |
      a: {test.succeed_with_changes: [onlyif: [fun: test.true]]}
      b: {test.succeed_with_changes: [onlyif: [{fun: test.echo, text: ''}]]}
      c: {test.succeed_with_changes: [unless: [{fun: test.arg, k: [1, 0], get_return: 'kwargs:k:0'}]]}
      d: {test.succeed_with_changes: [unless: [{fun: test.arg, k: [1, 0], get_return: 'kwargs:k:1'}]]}
      e: {test.succeed_with_changes: [unless: [{fun: test.echo, args: ['__slot__:salt:test.false()']}]]}
      f: {test.succeed_with_changes: [onlyif: [{fun: test.retcode, code: 3}]]}
  - name: conditions take the options of a command
    sls: |
      a: {cmd.run: [name: touch made, cwd: '@ROOT@/work', unless: test -e made]}
      b: {cmd.run: [name: echo b, env: [GO: 'yes'], onlyif: 'test "$GO" = yes']}
      c: {cmd.run: [name: echo c, env: [GO: 'yes'], onlyif: 'test "$GO" = yes', cmd_opts_exclude: env]}
      d: {cmd.run: [name: echo d, runas: nobody, cwd: /, onlyif: 'test $(id -un) = nobody']}
      e: {cmd.run: [name: echo e, runas: no-such-user, unless: /bin/false]}
      f: {cmd.run: [name: echo f, onlyif: exit 3, success_retcodes: [3]]}
  - name: runas holds for all that a state runs
    sls: |
      checked: {test.nop: [runas: nobody, check_cmd: ['test $(id -un) = nobody']]}
      called: {test.nop: [runas: nobody, unless: [{fun: cmd.run, cmd: 'id -un | grep nobody', python_shell: true}]]}
      excluded: {test.nop: [runas: nobody, cmd_opts_exclude: runas, unless: 'test $(id -un) = nobody']}
      slot: {test.configurable_test_state: [runas: nobody, changes: false, comment: '__slot__:salt:cmd.run(whoami)']}
      next: {test.nop: [check_cmd: ['test $(id -un) = root']]}
  - name: creates
    sls: |
      one: {cmd.run: [name: touch @ROOT@/work/a, creates: '@ROOT@/work/a']}
      all: {cmd.run: [name: touch @ROOT@/work/b, creates: ['@ROOT@/work/a', '@ROOT@/work/b']]}
      watching: {cmd.run: [name: echo again, creates: /, watch: [one]]}
      with more: {test.nop: [creates: /no/such/file, unless: /bin/true]}
  - name: check_cmd
    sls: |
      rescued: {test.fail_with_changes: [check_cmd: /bin/true]}
      condemned: {test.succeed_with_changes: [check_cmd: [/bin/true, /bin/false]]}
      held back: {test.nop: [unless: /bin/true, check_cmd: [/bin/false]]}
  - name: retry
    sls: |
      third time:
        cmd.run:
          - name: echo x >> @ROOT@/work/tries; test $(wc -l < @ROOT@/work/tries) -ge 3
          - retry: {attempts: 5, interval: 0}
      never: {test.fail_without_changes: [retry: {attempts: 2, interval: 0}]}
      until it fails: {test.nop: [retry: {attempts: 2, interval: 0, until: false}]}
      defaults: {test.nop: [retry: true]}
      turned off: {test.fail_without_changes: [retry: false]}
  - name: slots
    sls: |
      plain: {test.configurable_test_state: [changes: false, comment: '__slot__:salt:test.echo(hello)']}
      with a suffix: {test.configurable_test_state: [changes: false, comment: '__slot__:salt:test.echo("a b") ~ "!"']}
      with a path: {test.configurable_test_state: [changes: false, comment: '__slot__:salt:test.arg(x, k=v).kwargs.k']}
      malformed: {test.configurable_test_state: [changes: false, comment: '__slot__:test.echo(x)']}
      late:
        file.managed:
          - name: __slot__:salt:test.echo('@ROOT@/work/') ~ late
          - contents: [one, '__slot__:salt:cmd.run("echo two")']
  - name: umask and no_log
    sls: |
      private: {cmd.run: [name: touch @ROOT@/work/a, umask: '077']}
      usual: {cmd.run: [name: touch @ROOT@/work/b]}
      open: {file.touch: [name: '@ROOT@/work/c', umask: 2, creates: '@ROOT@/work/c']}
      secret: {test.succeed_with_changes: [no_log: true]}
  - name: parallel states wait for each other
    sls: |
      {% set work = '@ROOT@/work' %}
      ping:
        cmd.run:
          - name: touch {{ work }}/ping; until [ -e {{ work }}/pong ]; do sleep 0.01; done
          - parallel: true
      pong:
        cmd.run:
          - name: until [ -e {{ work }}/ping ]; do sleep 0.01; done; touch {{ work }}/pong
          - parallel: true
      held back: {test.nop: [parallel: true, unless: /bin/true]}
      then: {test.succeed_without_changes: [onchanges: [ping, pong]]}
  - name: reload_grains and reload_pillar
    config: "pillar_roots: {base: ['@ROOT@/work']}"
    sls: |
      top: {file.managed: [name: '@ROOT@/work/top.sls', contents: "base: {'*': [data]}"]}
      data: {file.managed: [name: '@ROOT@/work/data.sls', contents: 'word: new', reload_pillar: true, reload_modules: true]}
      grain: {cmd.run: [name: "echo 'shade: blue' > @ROOT@/etc/salt/grains", reload_grains: true]}
      seen:
        file.managed:
          - name: '@ROOT@/work/seen'
          - template: jinja
          - contents: {% raw %}"{{ pillar.get('word') }} {{ grains.get('shade') }}"{% endraw %}
  - name: mock
    args: mock=True
    sls: |
      a: test.fail_without_changes
      b: {cmd.run: [name: touch @ROOT@/work/b, require: [a]]}
  - name: terse
    args: terse=True
    sls: |
      same: test.succeed_without_changes
      changed: test.succeed_with_changes
      broken: test.fail_without_changes
      half: test.fail_with_changes
  - name: extend
    files:
      srv/salt/lib.sls: |
        a: {test.configurable_test_state: [comment: old, changes: false, require: [b]]}
        b: test.succeed_with_changes
        c: {test.nop: [names: [c1, c2]]}
        d: {test.nop: [name: dee]}
        e: test.nop
    sls: |
      include: [lib]
      extend:
        a: {test: [comment: new, require: [f]]}
        b: {test.succeed_without_changes: []}
        c: {test: [name: only]}
        dee: {test: [order: 1]}
        e: {cmd.run: [name: echo added]}
      f: test.nop
  - name: exclude
    args: "exclude='[{id: d}, other*]'"
    files:
      srv/salt/lib.sls: |
        a: test.nop
        extend: {c: {test: [name: renamed]}}
      srv/salt/others.sls: |
        o: test.nop
    sls: |
      include: [lib, others]
      exclude: [sls: lib, id: b]
      b: test.nop
      c: test.nop
      d: test.nop
  - name: includes
    files:
      srv/salt/a/init.sls: |
        include: [.b, .c.d, case]
        a: test.nop
      srv/salt/a/b.sls: |
        include: [.c, ..z]
        b: test.nop
      srv/salt/a/c/init.sls: |
        c: test.nop
      srv/salt/a/c/d.sls: |
        d: test.nop
      srv/salt/z.sls: |
        z: test.nop
      srv/salt/g1.sls: |
        g1: test.nop
      srv/salt/g2.sls: |
        g2: test.nop
    sls: |
      include: [a, 'g*', base: z]
      own: test.nop
    run: salt-call --local --out=json state.show_sls case
  - name: the forms of a declaration
    sls: |
      short: test.nop
      listed: {test: [name: x, nop]}
      two modules:
        test.nop: []
        cmd: [run, name: echo two]
      several keys: {test.configurable_test_state: [{comment: one map, changes: false}]}
      number for a name: {test.nop: [name: 5]}
    run:
      - salt-call --local --out=json state.show_sls case
      - salt-call --local --out=json state.show_low_sls case
