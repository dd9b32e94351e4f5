# What functions share with a template, and what they change in place.
config: |
  grains: {role: web, roles: [db, web], level: 2, site: {rack: 4}}
  own: {a: opts}
files:
  srv/pillar/top.sls: "base: {'*': [app]}\n"
  srv/pillar/app.sls: |
    app: {port: 80, hosts: [b, a], zone: {z: 1, a: 2}, 7: seven, none: null}
    own: {a: pillar, b: pillar}
    rows: [{k: 1}, {j: 2}, plain]
cases:
  - name: pillar.get follows paths
    template: |
      {% set get = salt['pillar.get'] -%}
      {{ [get('app:port'), get('app:7'), get('app:hosts:1'), get('app:hosts:-1'), get('rows:j'), get('rows:2'), get('app:none', 1)] }}
      {{ [get('no'), get('no', none), get('app:port:x', 1), get('app:hosts:9', 2), get('app/port', delimiter='/'), get(['app', 'port'])] }}
  - name: pillar.get hands out the pillar's own dict
    template: "{% do salt['pillar.get']('app').update(port=1) %}{{ salt['pillar.get']('app:port') }} {{ salt['config.get']('app:port') }}"
  - name: pillar.get hands back the very default
    template: "{% set d = [] %}{% do salt['pillar.get']('no', d).append(1) %}{{ d }}"
  - name: a default that is not needed may be undefined
    template: "{{ salt['config.get']('app:port', nothing) }} {{ salt['grains.get']('role', nothing) }}"
  - name: but not that of pillar.get
    template: "{{ salt['pillar.get']('app:port', nothing) }}"
  - name: pillar.get merges over a copy of its default
    template: |
      {% set d = {'zone': {'m': 0}, 'hosts': ['c'], 'user': 'me'} -%}
      {{ salt['pillar.get']('app', d, merge=True) }} {{ d }}
      {{ salt['pillar.get']('app', d, True, True).hosts }} {% do salt['pillar.get']('no', d, merge=True).clear() %}{{ d }}
  - name: pillar.get merges lists, and skips what cannot merge
    template: |
      {{ salt['pillar.get']('app:hosts', ['a', 'c'], merge=True) }} {{ salt['pillar.get']('app:hosts', {}, merge=True) }}
      {{ salt['pillar.get']('app:port', 1, merge=True) }} {{ salt['pillar.get']('app:none', {'a': 1}, merge=True) }}
  - name: pillar.get obeys pillar_merge_lists
    config: "pillar_merge_lists: true"
    template: "{{ salt['pillar.get']('app', {'hosts': ['c']}, merge=True).hosts }}"
  - name: a state file's pillar is not that of the functions
    files:
      srv/salt/s.sls: |
        {% do pillar.app.update(direct=1) %}{% do salt['pillar.get']('app').update(called=1) %}
        {% do grains.update(direct=1) %}{% do salt['grains.get']('site').update(called=1) %}
        include: [t]
      srv/salt/t.sls: |
        t:
          test.nop:
            - variables: {{ [pillar.app.keys()|list, grains.get('direct'), grains.site] }}
            - functions: {{ [salt['pillar.get']('app').keys()|list, salt['grains.get']('direct'), salt['grains.get']('site')] }}
    run: salt-call --local --out=json state.show_sls s
  - name: a file's template shares the pillar of the functions
    files:
      srv/salt/t.jinja: "{% do pillar.app.update(own=1) %}{{ salt['pillar.get']('app').keys()|list }}"
    template: |
      {% do pillar.app.update(direct=1) %}{% do salt['pillar.get']('app').update(called=1) -%}
      {{ salt['cmd.run']('cat ' ~ salt['cp.get_template']('salt://t.jinja', '')) }}
  - name: grains.get
    template: |
      {% do salt['grains.get']('roles').append('x') -%}
      {{ [salt['grains.get']('roles:2'), salt['grains.get']('no'), salt['grains.get']('no', 1)] }}
  - name: config.get searches in order
    template: |
      {% set get = salt['config.get'] -%}
      {{ [get('own'), get('own:b'), get('role'), get('no'), get('no', none), get('no', default={}), get('app:none', 1), get('hosts.file')] }}
      {{ [get('own:a', omit_opts=True), get('role', 1, omit_grains=True), get('app|port', delimiter='|'), get('own', merge=none)] }}
  - name: config.get hands out the source's own dict
    template: "{% do salt['config.get']('app').update(port=1) %}{{ salt['pillar.get']('app:port') }}"
  - name: config.get merges
    template: "{{ salt['config.get']('own', merge='recurse') }} {{ salt['config.get']('own', merge='overwrite') }} {{ salt['config.get']('no', 1, merge='recurse') }}"
  - name: filter_by chooses
    template: |
      {% set by = salt['grains.filter_by'] -%}
      {{ [by({'w*': 1, 'web': 2}, 'role'), by({'web': 1, 'db': 2}, 'roles'), by({2: 'two'}, 'level'), by({4: 'r'}, grain='site:rack')] }}
      {{ [by({'x': 1}, 'role'), by({'default': 1}, 'no'), by({'x': 1}, 'role', default='x'), by({'web': none, 'default': 3}, 'role')] }}
  - name: filter_by hands out the table's own entry
    template: "{% set t = {'web': {}} %}{% do salt['grains.filter_by'](t, 'role').update(a=1) %}{{ t }}"
  - name: filter_by merges into the table's entry
    template: |
      {% set t, m = {'web': {'a': {'x': 1}}}, {'a': {'y': 2}, 'l': []} -%}
      {% set r = salt['grains.filter_by'](t, 'role', merge=m) %}{% do r.l.append(1) %}{{ t }} {{ m }}
  - name: filter_by copies the base
    template: |
      {% set t = {'common': {'a': {'x': 1}}, 'web': {'b': {'y': 2}}} -%}
      {{ salt['grains.filter_by'](t, 'role', base='common', merge={'a': {'x': 3}, 'b': {'y': 4}}) }} {{ t }}
  - name: filter_by falls back on the base itself, then on what is to be merged
    template: |
      {% set t, m = {'common': {'a': 1}}, {'b': 2} -%}
      {% do salt['grains.filter_by'](t, 'role', base='common', merge=m) %}{{ t }}
      {% do salt['grains.filter_by']({}, merge=m).update(c=3) %}{{ m }} {{ salt['grains.filter_by']({}, merge='') }}
  - name: defaults.merge changes its first argument
    template: |
      {% set a, b = {'n': {'x': 1}, 'l': [1]}, {'n': {'y': 2}, 'l': [2], 'new': {}} -%}
      {% do salt['defaults.merge'](a, b) %}{% do a.new.update(shared=1) %}{{ a }} {{ b }}
  - name: defaults.merge into a copy
    template: "{% set a = {'l': [1, 2]} %}{{ salt['defaults.merge'](a, {'l': [2, 3, 3]}, merge_lists=True, in_place=False) }} {{ a }}"
  - name: defaults.merge with None
    template: "{{ salt['defaults.merge']({'a': 1}, none) }} {{ salt['defaults.merge'](none, {'b': 1}, in_place=False) }}"
  - name: defaults.update
    template: |
      {% set nodes = {'a': {'l': [2]}, 'b': none} -%}
      {{ salt['defaults.update'](nodes, {'l': [1], 'x': 1}, false, false) }} {{ nodes }}
      {% do salt['defaults.update'](nodes, {'l': [1], 'x': 1}) %}{{ nodes }}
  - name: defaults.deepcopy
    template: |
      {% set l = [] %}{% set c = salt['defaults.deepcopy']({'a': l, 'b': l, 't': (1,)}) %}{% do c.a.append(1) %}{{ c }} {{ l }}
  - name: slsutil.update
    template: |
      {% set a, b = {'n': {'x': 1}, 'l': [1]}, {'n': {'x': 1}} -%}
      {% do salt['slsutil.update'](a, {'n': {'y': 2}, 'l': [2]}, merge_lists=True) %}{{ a }}
      {% do salt['slsutil.update'](b, {'n': {'y': 2}}, recursive_update=False) %}{{ b }}
  - name: slsutil.merge leaves its arguments
    template: |
      {% set a = {'n': {'x': 1}, 'l': [1]} -%}
      {% for s in ['smart', 'recurse', 'none', 'list', 'odd'] -%}
      {{ salt['slsutil.merge'](a, {'n': {'y': 2}, 'l': [2], 'm': 3}, strategy=s, merge_lists=True) }}
      {% endfor %}{{ a }}
  - name: slsutil.merge overwrites its first argument
    template: "{% set a = {'n': {'x': 1}, 'k': 1} %}{{ salt['slsutil.merge'](a, {'n': {'y': 2}, 'm': 3}, 'overwrite') }} {{ a }}"
  - name: slsutil.merge_all
    template: "{{ salt['slsutil.merge_all']([{'a': [1]}, {'a': [2], 'b': {}}, {'b': {'c': 1}}], merge_lists=True) }}"
  - name: a local pillar keeps its order in YAML
    template: |
      {{ pillar.app.zone|yaml }} {{ salt['pillar.get']('app:zone')|yaml }} {{ pillar.app.zone.copy()|yaml }}
      {{ dict(pillar.app.zone)|yaml }} {{ {'z': pillar.app.zone, 'a': 1}|yaml }} {{ odict(z=1, a=2)|yaml }}
      {{ salt['defaults.deepcopy'](pillar.app.zone)|yaml }} {{ salt['pillar.get']('app', {}, merge=True).zone|yaml }}
  - name: a state's context keeps its order in YAML
    files: {srv/salt/t.jinja: "{{ settings|yaml(False) }}\n{{ tpldir is defined }}\n"}
    sls: |
      @ROOT@/work/f:
        file.managed:
          - source: salt://t.jinja
          - template: jinja
          - context: {settings: {z: 1, a: {y: 1, b: 2}}}
