# Renderer pipes, and the functions that render or serve templates.
normalise: [root]
files:
  srv/salt/web/defaults.yaml: "server: {port: 80, names: [a, b]}\n"
  srv/salt/db/defaults.json: '{"port": 5432}'
  srv/salt/web/map.jinja: ""
  srv/salt/web/sites/one/init.sls: ""
  srv/salt/solo.txt: "{{ grains.id }} {{ word|default('none') }} {{ saltenv }} {{ pillar }}\n"
  srv/salt/script.sh: "#!/bin/sh\necho {{ grains.id }} {{ word|default('none') }} \"$@\"\nexit {{ code|default(0) }}\n"
  show: |
    printf "$1" > srv/salt/s.sls
    salt-call --local --out=json state.show_sls s
cases:
  - name: jinja then json
    run: |-
      sh show '#!jinja|json\n{"{{ sls }}": {"test.nop": [{"n": null}]}}\n'
  - name: yaml alone
    run: |-
      sh show '#!yaml\na: {test.nop: [name: "{{ kept }}"]}\n'
  - name: json alone
    run: |-
      sh show '#!json\n{"a": {"test.nop": [{"name": "{{ kept }}"}]}}'
  - name: spaces in a pipe
    run: |-
      sh show '#! jinja | yaml \n{{ sls }}: test.nop\n'
  - name: a pipe before a Windows line end
    run: |-
      sh show '#!jinja|json\r\n{"{{ sls }}": {"test.nop": []}}\r\n'
  - name: the old name of a pipe
    run:
      - |-
        sh show '#!yaml_jinja\n{{ sls }}: test.nop\n'
      - |-
        sh show '#!json_jinja\n{"{{ sls }}": {"test.nop": []}}'
  - name: an argument in a pipe
    run: |-
      sh show '#!jinja|yaml -o\n{{ sls }}: test.nop\n'
  - name: jinja twice
    run: |-
      sh show '#!jinja|jinja|yaml\n{{ "{{ sls }}" }}: test.nop\n'
  - name: an interpreter is no pipe
    run: |-
      sh show '#!/usr/bin/env salt\n{{ sls }}: test.nop\n'
  - name: the configured pipe
    config: "renderer: jinja|json"
    run: |-
      sh show '{"{{ sls }}": {"test.nop": [{"n": 1e3}]}}'
  - name: files that render to nothing
    run:
      - sh show ' \n'
      - sh show '{# a #}\n# b\n'
      - sh show '#!jinja|json\n{# a #}\n'
  - name: list renderers
    run: salt-call --local --out=json sys.list_renderers 'j*' yaml
  - name: render a string with variables
    run: |-
      salt-call --local --out=json slsutil.renderer string='a: {{ [x, y, z] }}' x=1 y=2 context='{y: 3, z: 4}'
  - name: render a local file
    run: salt-call --local --out=json slsutil.renderer @ROOT@/srv/salt/solo.txt default_renderer=jinja word=w
  - name: render an empty file
    run: salt-call --local --out=json slsutil.renderer salt://web/map.jinja default_renderer=jinja
  - name: render from a template
    template: "{{ salt['slsutil.renderer']('salt://web/defaults.yaml').server.names }} {{ salt.slsutil.renderer(string='{{ a }}', a=[1]) }}"
  - name: render neither or both
    run:
      - salt-call --local slsutil.renderer 2>&1 | grep -o 'Must[^.]*'
      - salt-call --local slsutil.renderer salt://solo.txt string=a 2>&1 | grep -o 'Must[^.]*'
  - name: defaults.get
    template: |
      {% set get = salt['defaults.get'] -%}
      {{ [get('web'), get('web:server:names:1'), get('db:port'), get('web:no'), get('web:no', 1), get('no'), get('no:x', 2)] }}
  - name: merge on the command line
    run:
      - |-
        salt-call --local --out=json defaults.merge '{a: {x: 1}}' '{a: {y: 2}}'
      - |-
        salt-call --local --out=json defaults.update '{n: {l: [2]}}' '{l: [1]}'
      - |-
        salt-call --local --out=json slsutil.merge '{a: 1}' '{a: 2}' strategy=list
  - name: serialize as YAML
    template: |
      {% set data = {'z': [1, 'é'], 'a': {'n': none, 'text': 'one\ntwo'}} -%}
      {{ salt.slsutil.serialize('yaml', data) }}|{{ salt.slsutil.serialize('yaml', 'word') }}|{{ salt.slsutil.serialize('yaml', odict(z=1, a=2)) }}
      {{ salt.slsutil.serialize('yaml', data, default_flow_style=False, allow_unicode=True) }}|
  - name: serialize in other formats
    template: |
      {% set data = {'z': {'k': 'é'}, 'a': {'n': 1}} -%}
      {{ salt.slsutil.serialize('json', data) }}|{{ salt.slsutil.serialize('json', data, indent=1, sort_keys=True) }}|
      {{ salt.slsutil.serialize('configparser', data) }}|{{ salt.slsutil.serialize('msgpack', [1]) }}
  - name: deserialize
    template: |
      {% set read = salt['slsutil.deserialize'] -%}
      {{ read('yaml', 'mode: 0644') }} {{ read('json', '{"a": null}') }} {{ read('configparser', '[s]\nk = 1') }}
  - name: boolstr
    template: "{{ salt.slsutil.boolstr(1) }} {{ salt.slsutil.boolstr([]) }} {{ salt.slsutil.boolstr(true, 'on') }} {{ salt.slsutil.boolstr(none, false=0) }}"
  - name: banner
    template: "{{ salt.slsutil.banner() }}"
  - name: banners of other designs
    template: |
      {{ salt.slsutil.banner(width=31, commentchar=' *', borderchar='=-', blockstart='/*', blockend=' */', newline=True) }}
      {{ salt.slsutil.banner(20, '//', title='odd', text='A well-known fact:\n\tsupercalifragilisticexpialidocious') }}
      {{ salt.slsutil.banner(21, '# ', title='even', text='') }}
  - name: what the tree holds
    template: |
      {% for path in ['web', 'web/map.jinja', 'web/', 'no'] -%}
      {{ salt.slsutil.file_exists(path) }} {{ salt.slsutil.dir_exists(path) }} {{ salt.slsutil.path_exists(path) }}
      {% endfor %}{{ salt['cp.list_states']() }}
  - name: findup
    template: |
      {{ salt.slsutil.findup('web/sites/one', 'map.jinja') }} {{ salt.slsutil.findup('web/sites/', ['no', 'solo.txt']) }}
      {{ salt.slsutil.findup('', 'web') }} {{ salt.slsutil.findup('web/sites/one', ['map.jinja', 'init.sls']) }}
  - name: a command as a template
    run: salt-call --local --out=json cmd.run 'echo {{ grains.id }} $PWD' template=jinja cwd='/{{ "usr" }}'
  - name: a command with a pillar of its own
    run: |-
      salt-call --local --out=json cmd.run_stdout 'echo {{ pillar.a }}' template=jinja pillar='{a: 1}'
  - name: a command in an unknown language
    run: salt-call --local cmd.run true template=none_such 2>&1
  - name: a rendered command is held to the blacklist
    config: "cmd_blacklist_glob: ['echo no']"
    run: salt-call --local cmd.run 'echo {{ "no" }}' template=jinja 2>&1
  - name: a script as a template
    normalise: [pid]
    run: |-
      salt-call --local --out=json cmd.script salt://script.sh arg template=jinja word=a context='{word: b}'
  - name: script_retcode renders by default
    run: salt-call --local --out=json cmd.script_retcode salt://script.sh code=3
  - name: the state cmd.script with a template
    sls: |
      salt://script.sh:
        cmd.script:
          - template: jinja
          - defaults: {word: a, code: 0}
          - context: {word: b}
  - name: get_template
    run:
      - salt-call --local --out=json cp.get_template salt://solo.txt @ROOT@/out word=w
      - cat out; stat -c %a out
  - name: get_template into the cache
    run: salt-call --local --out=json cp.get_template salt://solo.txt ''
  - name: get_template with something missing
    run:
      - salt-call --local --out=json cp.get_template salt://none @ROOT@/out
      - salt-call --local --out=json cp.get_template salt://solo.txt @ROOT@/a/out
      - salt-call --local --out=json cp.get_template salt://solo.txt @ROOT@/a/out makedirs=True
  - name: get_file renders its paths and not the file
    run:
      - salt-call --local --out=json cp.get_file 'salt://{{ grains.id }}.txt' '@ROOT@/{{ grains.id }}' template=jinja
      - cat solo
  - name: get_dir renders its paths
    run: salt-call --local --out=json cp.get_dir 'salt://{{ "db" }}' '@ROOT@/{{ grains.id }}' template=jinja
  - name: a file that the renderer does not find is empty
    template: "{{ salt.slsutil.renderer('salt://none') }} {{ salt.slsutil.renderer('/no/such/file') }}"
