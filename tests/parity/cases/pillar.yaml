# The pillar of a minion that has no master, and the pillar functions.
config: |
  pillar_roots: {base: ['@ROOT@/p'], dev: ['@ROOT@/dev']}
cases:
  - name: files merge in the order of the top file
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: no top file
    files:
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: an empty top file
    files:
      p/top.sls: "# nothing"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: kinds of target
    config: |
      grains: {role: web}
      nodegroups: {group: 'L@solo'}
    files:
      p/top.sls: |
        base:
          'so*': [a]
          other: [no]
          'role:web': [match: grain, b]
          'G@role:web and not L@x,y': [c]
          's.l.': [match: pcre, d]
          group: [match: nodegroup, e]
      p/a.sls: "a: 1"
      p/b.sls: "b: 1"
      p/c.sls: "c: 1"
      p/d.sls: "d: 1"
      p/e.sls: "e: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: order
    files:
      p/top.sls: "base: {'*': [order: 2, a], 's*': [b, order: '-1'], solo: [order: soon, c]}"
      p/a.sls: "{last: a, a: 1}"
      p/b.sls: "{last: b, b: 1}"
      p/c.sls: "{last: c, c: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: ignore_missing
    files:
      p/top.sls: "base: {'*': [ignore_missing: true, gone, a], solo: [lost]}"
      p/a.sls: "a: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: globs in the top file
    files:
      p/top.sls: "base: {'*': ['app.*', 'none.*']}"
      p/app/b.sls: "{v: b, b: 1}"
      p/app/a/init.sls: "{v: a, a: 1}"
      p/apple.sls: "apple: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a file wins over a folder
    files:
      p/top.sls: "base: {'*': [a, b/c]}"
      p/a.sls: "from: file"
      p/a/init.sls: "from: folder"
      p/b/c.sls: "c: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a templated top file
    config: "grains: {role: web}"
    files:
      p/top.sls: "base: {'{{ grains.id }}': [{{ grains.role }}, {{ saltenv }}]}"
      p/web.sls: "web: 1"
      p/base.sls: "base: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a top file includes another
    files:
      p/top.sls: "{include: [more, absent], base: {'*': [a]}}"
      p/more.sls: "base: {solo: [b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: an environment with no targets
    files:
      p/top.sls: "{base: {'*': [a]}, dev: }"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a target with no list
    files:
      p/top.sls: "base: {'*': }"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a top file that does not render
    files:
      p/top.sls: "{{ nothing }}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True | cut -c1-74
  - name: another name for the top file
    config: "state_top: first.sls"
    files:
      p/top.sls: "base: {'*': [b]}"
      p/first.sls: "base: {'*': [a]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: every environment has a top file
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a later top file replaces a target
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "base: {'*': [b]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
      p/b.sls: "b: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: one top file for all environments
    files:
      p/top.sls: "{dev: {'*': [a]}, base: {'*': [a]}}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: an environment that has no roots
    files:
      p/top.sls: "{qa: {'*': [a]}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: env_order
    config: "env_order: [dev, base]"
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: the option pillarenv
    config: "pillarenv: dev"
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillarenv=base
  - name: the argument pillarenv
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillarenv=base
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillarenv=none
      - salt-call --local --out=json --out-indent=-1 pillar.get from pillarenv=base unmask=True
  - name: pillarenv_from_saltenv
    config: |
      pillarenv_from_saltenv: true
      saltenv: dev
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True saltenv=base
  - name: roots for any environment
    config: "pillar_roots: {__env__: ['@ROOT@/envs/__env__']}"
    files:
      envs/qa/top.sls: "{{ saltenv }}: {'*': [a]}"
      envs/qa/a.sls: "from: {{ saltenv }}"
      envs/base/top.sls: "base: {'*': [b]}"
      envs/base/b.sls: "b: 1"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillarenv=qa
  - name: several roots
    files:
      one/top.sls: "base: {'*': [a, b]}"
      one/a.sls: "a: one"
      two/a.sls: "a: two"
      two/b.sls: "b: two"
    run: salt-call --local --out=json --out-indent=-1 --pillar-root one --pillar-root two pillar.items unmask=True
  - name: the strategy recurse
    config: "pillar_source_merging_strategy: recurse"
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: the strategy overwrite
    config: "pillar_source_merging_strategy: overwrite"
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: the strategy aggregate
    config: "pillar_source_merging_strategy: aggregate"
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: the strategy none
    config: |
      pillar_source_merging_strategy: none
      pillar_merge_lists: true
    files:
      p/top.sls: "base: {'*': [a, b]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: pillar_merge_lists
    config: "pillar_merge_lists: true"
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - "salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillar='{m: {l: [9, 1]}}'"
  - name: overrides
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: "salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillar='{new: 1, m: {x: given, l: [9]}}'"
  - name: overrides under overwrite
    config: "pillar_source_merging_strategy: overwrite"
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: "salt-call --local --out=json --out-indent=-1 pillar.items unmask=True pillar='{m: {x: given}}'"
  - name: the option pillar
    config: "pillar: {m: {own: 1, x: own}, more: 2}"
    files:
      p/top.sls: "base: {'*': [a, c]}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
      p/c.sls: "seen: {{ pillar.m.own }}"
    run: salt-call --local --out=json --out-indent=-1 pillar.raw
  - name: a file wins over what it includes
    files:
      p/top.sls: "base: {'*': [main]}"
      p/main.sls: "{include: [a, b], m: {x: main}, own: 1}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: pillar_includes_override_sls
    config: "pillar_includes_override_sls: true"
    files:
      p/top.sls: "base: {'*': [main]}"
      p/main.sls: "{include: [a, b], m: {x: main}, own: 1}"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: relative includes
    files:
      p/top.sls: "base: {'*': [x]}"
      p/x/init.sls: "include: [.one]"
      p/x/one.sls: "{include: [.two], one: 1}"
      p/x/two.sls: "two: inner"
      p/two.sls: "{two: outer, outer: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: an include from the parent
    files:
      p/top.sls: "base: {'*': [x.y.one]}"
      p/x/y/one.sls: "include: [..two]"
      p/x/two.sls: "two: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: includes by glob and by path
    files:
      p/top.sls: "base: {'*': [main]}"
      p/main.sls: "include: ['x.*', y/z]"
      p/x/a.sls: "a: 1"
      p/x/b.sls: "b: 1"
      p/y/z.sls: "z: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: an include under a key
    files:
      p/top.sls: "base: {'*': [main]}"
      p/main.sls: "include: [a: {key: 'deep:er'}, b]"
      p/a.sls: "{m: {x: a, y: a, l: [1, 2]}, only_a: 1, s: a}"
      p/b.sls: "{m: {y: b, z: b, l: [2, 3]}, s: {now: map}}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: defaults of an include
    files:
      p/top.sls: "base: {'*': [main]}"
      p/main.sls: "include: [a: {defaults: {who: me}}, b, c: {key: k}]"
      p/a.sls: "{include: [d], a: {{ who }} }"
      p/b.sls: "b: {{ who | default('nobody') }}"
      p/c.sls: "c: {{ who | default('nobody') }}"
      p/d.sls: "d: {{ who | default('nobody') }}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a file is rendered for its first include only
    files:
      p/top.sls: "base: {'*': [main]}"
      p/main.sls: "include: [a: {key: one, defaults: {n: 1}}, a: {key: two, defaults: {n: 2}}]"
      p/a.sls: "{include: [b], n: {{ n }} }"
      p/b.sls: "b: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: includes in a circle
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{include: [b], v: a, a: 1}"
      p/b.sls: "{include: [a], v: b, b: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a missing include
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{include: [gone], a: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: an include that is no list
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{include: b, a: 1}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: files that are empty or no dictionary
    files:
      p/top.sls: "base: {'*': [a, b, c, d]}"
      p/a.sls: "# nothing"
      p/b.sls: "[1]"
      p/c.sls: "words"
      p/d.sls: "d: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a file that fails keeps its cause to the log
    files:
      p/top.sls: "base: {'*': [bad, a, twice]}"
      p/bad.sls: "secret: {{ nothing }}"
      p/twice.sls: "{k: 1, k: 2}"
      p/a.sls: "a: 1"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - salt-call --local --out=json --out-indent=-1 test.ping
  - name: pillar_safe_render_error
    config: "pillar_safe_render_error: false"
    files:
      p/top.sls: "base: {'*': [bad]}"
      p/bad.sls: "secret: {{ nothing }}"
      p/twice.sls: "{k: 1, k: 2}"
      p/a.sls: "a: 1"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True | grep -o "Rendering SLS 'bad' failed, render error\|'nothing' is undefined"
  - name: a failed pillar stops a state run
    files:
      p/top.sls: "base: {'*': [bad]}"
      p/bad.sls: "secret: {{ nothing }}"
      p/twice.sls: "{k: 1, k: 2}"
      p/a.sls: "a: 1"
      srv/salt/s.sls: "s: test.nop"
    run: salt-call --local --out=json --out-indent=-1 --retcode-passthrough state.apply s
  - name: variables
    files:
      p/top.sls: "base: {'*': [x]}"
      p/x/init.sls: "v: {{ [sls, saltenv, tpldir, tplfile, slspath, opts.id, grains.id, opts.pillarenv] | json }}"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: imports come from the pillar tree, and salt URLs from the state tree
    files:
      p/top.sls: "base: {'*': [x]}"
      p/x/init.sls: |
        {% from './map.jinja' import n %}{% import_yaml 'data.yaml' as data %}
        v: [{{ n }}, {{ data.from }}, {{ salt['cp.get_file_str']('salt://data.yaml') | json }}]
      p/x/map.jinja: "{% set n = 3 %}"
      p/data.yaml: "from: pillar"
      srv/salt/data.yaml: "from: states"
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: other renderers
    files:
      p/top.sls: "base: {'*': [a, b]}"
      p/a.sls: |
        #!jinja|json
        {"a": {{ 1 + 1 }}}
      p/b.sls: |
        #!yaml
        b: '{{ raw }}'
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a fresh pillar sees the one before it
    files:
      p/top.sls: "base: {'*': [a, b], 'I@a:1': [c]}"
      p/a.sls: "a: 1"
      p/b.sls: "b: {{ salt['pillar.get']('a', 'unseen') }}"
      p/c.sls: "c: 1"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.raw
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: pillar_opts
    config: |
      pillar_opts: true
      site: north
    run: salt-call --local --out=json --out-indent=-1 pillar.item master:id master:site master:saltversion unmask=True
  - name: masking
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items
      - salt-call --local --out=json --out-indent=-1 pillar.data role
      - salt-call --local --out=json --out-indent=-1 pillar.get db
      - salt-call --local --out=json --out-indent=-1 pillar.item role absent
  - name: pillar_mask_output
    config: "pillar_mask_output: false"
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items
      - salt-call --local --out=json --out-indent=-1 pillar.get role
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=False
      - salt-call --local --out=json --out-indent=-1 pillar.get role pillarenv=base unmask=True
  - name: get and fetch
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.get db:ports:0 unmask=True
      - salt-call --local --out=json --out-indent=-1 pillar.fetch db/password delimiter=/ unmask=True
      - "salt-call --local --out=json --out-indent=-1 pillar.get db '{user: me, ports: [1]}' merge=True merge_nested_lists=True unmask=True"
  - name: raw
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.raw
      - salt-call --local --out=json --out-indent=-1 pillar.raw absent
      - salt-call --local --out=json --out-indent=-1 pillar.raw db unmask=False
  - name: ls and keys
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.ls
      - salt-call --local --out=json --out-indent=-1 pillar.keys db
      - salt-call --local --out=json --out-indent=-1 pillar.keys role
      - salt-call --local --out=json --out-indent=-1 pillar.keys absent
  - name: obfuscate
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.obfuscate
      - salt-call --local --out=json --out-indent=-1 pillar.obfuscate unmask=True
  - name: filter_by
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - "salt-call --local --out=json --out-indent=-1 pillar.filter_by '{w*: {a: 1}, default: {a: 2}, all: {b: 1}}' role base=all merge='{c: 1}'"
      - "salt-call --local --out=json --out-indent=-1 pillar.filter_by '{w*: 1, default: 2}' absent"
  - name: file_exists
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.file_exists a.sls
      - salt-call --local --out=json --out-indent=-1 pillar.file_exists a.sls saltenv=dev
  - name: config.get and match.pillar
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
    run:
      - salt-call --local --out=json --out-indent=-1 config.get db:password
      - salt-call --local --out=json --out-indent=-1 match.pillar 'db:ports:5432'
  - name: a template sees plain values
    files:
      p/top.sls: "base: {'*': [a]}"
      p/a.sls: "{db: {password: secret, ports: [5432, 0], tls: true, debug: false, ratio: 0.5, note: '', none: null}, role: web, 7: seven}"
      srv/salt/s.sls: |
        s:
          test.nop:
            - seen: {{ [pillar.role, salt['pillar.get']('role'), salt['pillar.item']('role'), salt['pillar.items']().db.password] | json }}
            - other: {{ salt['pillar.get']('db:password', pillarenv='base') }}
    run: "salt-call --local --out=json --out-indent=-1 state.show_sls s pillar=\"{role: db}\""
  - name: a state run in another pillarenv
    files:
      p/top.sls: "base: {'*': [a]}"
      dev/top.sls: "dev: {'*': [a]}"
      p/a.sls: "{from: base, in_base: 1}"
      dev/a.sls: "{from: '{{ saltenv }}', in_dev: 1}"
      srv/salt/s.sls: "{{ pillar['from'] }}: test.nop"
    run:
      - salt-call --local --out=json --out-indent=-1 state.show_sls s pillarenv=base
      - salt-call --local --out=json --out-indent=-1 state.show_sls s
