# External pillars, on a minion that has no master.
files:
  srv/pillar/top.sls: "base: {'*': [a]}"
  srv/pillar/a.sls: "{m: {x: file, y: file, l: [1]}, role: web}"
  one.yaml: "{m: {y: one, z: one, l: [2]}, one: 1}"
  two.json: '{"m": {"z": "two"}, "two": 2.5}'
cases:
  - name: they merge in order over the files
    config: "ext_pillar: [cmd_yaml: 'cat @ROOT@/one.yaml | cat', cmd_json: cat @ROOT@/two.json]"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - "salt-call --local --out=json --out-indent=-1 pillar.get m unmask=True"
  - name: merged lists, the id, and an exclusion
    config: |
      ext_pillar: [cmd_yaml: cat @ROOT@/one.yaml, cmd_json: cat @ROOT@/two.json, cmd_yaml: "echo 'id: %s'", cmd_yaml: 'true']
      exclude_ext_pillar: [cmd_json]
      pillar_merge_lists: true
    run: salt-call --local --out=json --out-indent=-1 pillar.raw
  - name: overwrite
    config: |
      ext_pillar: [cmd_yaml: cat @ROOT@/one.yaml]
      pillar_source_merging_strategy: overwrite
    run: salt-call --local --out=json --out-indent=-1 pillar.raw
  - name: first, seen by targets and templates
    config: |
      ext_pillar: [cmd_yaml: cat @ROOT@/one.yaml]
      ext_pillar_first: true
    files:
      srv/pillar/top.sls: "base: {'*': [a], 'I@one:1': [b]}"
      srv/pillar/b.sls: "seen: [{{ pillar.m.z }}, {{ salt['pillar.get']('m:y') }}]"
    run: salt-call --local --out=json --out-indent=-1 pillar.raw
  - name: on demand
    config: "on_demand_ext_pillar: [cmd_yaml]"
    run: "salt-call --local --out=json --out-indent=-1 pillar.ext '{cmd_yaml: cat @ROOT@/one.yaml}' unmask=True"
  - name: file_tree
    config: "ext_pillar: [file_tree: {root_dir: '@ROOT@/tree', keep_newline: ['keys/*.pem']}]"
    files:
      tree/hosts/solo/motd: "Hello\n\n"
      tree/hosts/solo/keys/a.pem: "pem\n"
      tree/hosts/solo/keys/b.txt: "txt\n"
      tree/hosts/solo/m/y: "tree"
      tree/hosts/other/secret: "no"
    before: ln -s keys tree/hosts/solo/link; mkdir tree/hosts/solo/empty
    run: salt-call --local --out=json pillar.item motd keys:a.pem keys:b.txt m:x m:y link empty secret unmask=True
  - name: file_tree with templates, under the roots of pillarenv
    config: |
      pillarenv: base
      ext_pillar: [file_tree: {root_dir: tree, template: true, render_default: 'jinja|yaml', follow_dir_links: true}]
    files:
      srv/pillar/tree/hosts/solo/conf/data: "{id: {{ grains.id }}, l: [1]}\n"
    before: ln -s conf srv/pillar/tree/hosts/solo/link
    run: salt-call --local --out=json --out-indent=-1 pillar.item conf link unmask=True
  - name: a stack
    config: "ext_pillar: [stack: '@ROOT@/stack/stack.cfg']"
    files:
      stack/stack.cfg: |
        core.yml
        {# a comment #}
        roles/{{ pillar.role }}.yml
        roles/{{ nothing }}.yml
        parts/*.yml
        minions/{{ minion_id }}.yml
      stack/core.yml: "{ports: [1], users: {a: 1}, kernel: {{ __grains__['kernel'] }}, env: {{ pillarenv }}}"
      stack/roles/web.yml: |
        {% from 'macros.jinja' import twice %}{% import_yaml 'core.data' as data %}
        ports: [{{ twice(stack.ports[0]) }}]
        data: {{ data | json }}
        found: [{{ __stack__['traverse'](stack, 'users:a') }}, {{ __stack__['traverse'](pillar, 'no:such', 'dflt') }}]
        called: {{ __salt__['test.echo'](__opts__['id']) }}
        paths: [{{ ymlpath.split('/')[-1] }}, {{ __stack__['cfg_path'].split('/')[-1] }}]
        text: |
          last line
      stack/macros.jinja: "{% macro twice(n) %}{{ n * 2 }}{% endmacro %}"
      stack/core.data: "{k: v}"
      stack/parts/b.yml: "{users: {c: b}}"
      stack/parts/a.yml: "{users: {c: a, b: a}}"
      stack/parts/empty.yml: ""
      stack/minions/solo.yml: "{% do stack.users.update(d=4) %}m: {x: stack}"
    run: salt-call --local --out=json pillar.raw
  - name: a stack's strategies
    config: "ext_pillar: [stack: ['@ROOT@/s/one.cfg', '@ROOT@/s/two.cfg']]"
    files:
      s/one.cfg: "[a.yml]"
      s/two.cfg: "- b.yml"
      s/a.yml: |
        first: {a: old, l: [1], d: {x: old}, t: [1]}
        last: {a: old, l: [1], t: [1]}
        over: {a: old}
        gone: {a: old, b: old}
        lists: {first: [1], over: [1], gone: [1, 2, 3], fresh: [{__: overwrite}, 1]}
      s/b.yml: |
        first: {__: merge-first, a: new, b: new, l: [2], d: {x: new, y: new}, t: text}
        last: {a: new, l: [1, 2], t: {__: overwrite, now: map}}
        over: {__: overwrite, b: {__: remove, c: 1}}
        gone: {__: remove, a: null, z: null}
        lists: {first: [{__: merge-first}, 2], over: [{__: overwrite}, 2], gone: [{__: remove}, 2]}
    run: salt-call --local --out=json --out-indent=-1 pillar.raw
  - name: stacks chosen by grains, pillar and options
    config: |
      grains: {site: {city: Oslo}}
      pillarenv: base
      ext_pillar:
        - stack:
            pillar:role: {web: '@ROOT@/s/web.cfg', db: '@ROOT@/s/db.cfg'}
            grains:site:city: {Oslo: ['@ROOT@/s/oslo.cfg']}
            opts:pillarenv: {__env__: ['@ROOT@/s/__env__.cfg', '@ROOT@/s/no-__env__.cfg']}
    files:
      s/web.cfg: web.yml
      s/db.cfg: db.yml
      s/oslo.cfg: oslo.yml
      s/base.cfg: base.yml
      s/web.yml: "got: [web]"
      s/db.yml: "got: [db]"
      s/oslo.yml: "got: [oslo]"
      s/base.yml: "got: [base]"
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.get got unmask=True
      - "salt-call --local --out=json pillar.items unmask=True pillar='{role: db}' | tr -d ' \n' | grep -o '\"got[^]]*]'"
