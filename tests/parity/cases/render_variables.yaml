# What a template is given, and how it prints.
normalise: [root]
config: |
  grains: {role: web, site: {rack: 4, tags: [a, b]}}
files:
  srv/pillar/top.sls: "base: {'*': [app]}\n"
  srv/pillar/app.sls: "app: {port: 80, password: hunter2, zone: {z: 1, a: 2}}\n"
  srv/salt/flat.sls: &places |
    places:
      test.nop:
        - name: {{ [sls, slspath, sls_path, slsdotpath, slscolonpath, saltenv] }}
        - template: {{ [tplfile, tpldir, tpldot, tplpath] }}
  srv/salt/a/init.sls: *places
  srv/salt/a/b/c.sls: *places
  srv/salt/a/b/d/init.sls: *places
  srv/dev/a/b.sls: *places
cases:
  - name: places of a file at the root
    run: salt-call --local --out=json state.show_sls flat
  - name: places of an init file
    run: salt-call --local --out=json state.show_sls a
  - name: places of a nested file
    run: salt-call --local --out=json state.show_sls a.b.c
  - name: places of a nested init file
    run: salt-call --local --out=json state.show_sls a.b.d
  - name: places of an init file that is named in full
    run: salt-call --local --out=json state.show_sls a.init
  - name: places of a file that is named with slashes
    run: salt-call --local --out=json state.show_sls a/b/c
  - name: places in another environment
    config: "file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}"
    run: salt-call --local --out=json state.show_sls a.b saltenv=dev
  - name: places of a file that is no state file
    template: "{{ [sls, slspath, tplfile, tpldir, tpldot, tplpath, saltenv] }}"
  - name: places of a string
    run: salt-call --local --out=json slsutil.renderer string='{{ [tplfile, tpldir, tplpath] }}' default_renderer=jinja
  - name: places of a file that is rendered as a state file
    run: salt-call --local --out=json slsutil.renderer salt://a/b/c.sls sls=a.b.c
  - name: places of a file that is rendered as another
    template: "{{ [tplfile, tpldir, tpldot is defined, slspath is defined] if sls }}"
    run: salt-call --local --out=json slsutil.renderer salt://case.jinja default_renderer=jinja sls=x/y.txt
  - name: a top file is a template with no name
    files:
      srv/salt/top.sls: "{{ saltenv }}: {'{{ grains.id }}': ['{{ sls or 'flat' }}']}\n"
    run: salt-call --local --out=json state.show_top
  - name: grains
    template: "{{ grains.role }} {{ grains['site'].rack }} {{ grains.get('none', 1) }} {{ 'id' in grains }}"
  - name: pillar is not masked
    template: |
      {{ pillar }} {{ pillar.app.password }} {{ salt['pillar.get']('app:password') }}
      {{ salt['pillar.item']('app:password') }} {{ salt['pillar.items']() }} {{ salt['config.get']('app') }}
  - name: options
    template: |
      {{ opts.__cli is defined }} {{ opts['__cli'] }} {{ opts.get('__role') }} {{ opts.id }} {{ opts.file_client }}
      {{ opts.test }} {{ opts.saltenv }} {{ opts.pillarenv }} {{ opts.transport }} {{ opts.master }} {{ opts.master_type }}
      {{ opts.config_dir }} {{ opts.cachedir }} {{ opts.extension_modules }} {{ opts.grains.role }} {{ opts.pillar.app.port }}
  - name: an option of the site's own
    config: "colour: blue"
    template: "{{ opts.colour }} {{ opts.get('shade', 'none') }}"
  - name: both spellings of a function
    template: "{{ salt['test.echo']('a') }} {{ salt.test.echo('b') }} {{ salt.test['echo']('c') }} {{ salt['test'].echo('d') }}"
  - name: a computed function name
    template: "{% set get = salt['%s.get' % 'grains'] %}{{ get('role') }} {{ get is callable }}"
  - name: whether there is a function
    template: |
      {{ 'test.echo' in salt }} {{ 'test.none' in salt }} {{ 'none.none' not in salt }}
      {{ salt['test.echo'] is defined }} {{ salt['test.none'] is defined }} {{ salt.none is defined }} {{ salt.test.none is defined }}
  - name: get on salt
    template: "{{ salt.get('test.echo')('a') }} {{ salt.get('test.none') }} {{ salt.get('test.none', 1) }} {{ 'test.ping' in salt.keys() }}"
  - name: arguments arrive as they are
    template: "{{ salt['test.arg']('1', 'a=b', none, [1.5], {1: 2}, key='true', **{'more': 1}).values()|map('list')|list }}"
  - name: a command gets no shell unasked
    template: "{{ salt['cmd.run']('echo a | cat') }}; {{ salt.cmd.shell('echo a | cat') }}; {{ salt.cmd.run('echo a | cat', python_shell=True) }}"
  - name: a failing command in a state file
    files:
      srv/salt/s.sls: "a: {test.nop: [name: '{{ salt['cmd.retcode']('false') }}']}\n"
    run:
      - salt-call --local --out=json state.show_sls s
      - salt-call --local state.apply s > /dev/null
  - name: a failing command in a template
    template: "{{ salt['cmd.retcode']('false') }}"
  - name: logging
    template: "{{ salt['log.debug']('a') }} {{ salt.log.info([1]) }} {{ salt.log.warning('c') }} {{ salt.log.error(message='d') }}"
  - name: odict
    template: "{% set d = odict([('z', 1)], a=2) %}{% do d.update(m=3) %}{{ d }} {{ d.keys()|list }} {{ d is mapping }}"
  - name: show_full_context
    template: "{% set all = show_full_context() %}{{ all.saltenv }} {{ all.pillar.app.port }} {{ all.salt is string }}"
  - name: proxy is empty
    template: "{{ proxy }}"
  - name: a dict prints as Python's
    template: "{{ {'a': none, 1: [true, 1.0, (1,)], 'q': \"it's\", 'u': 'é', 'd': {}} }}"
  - name: a dict quotes line breaks for YAML
    template: |
      {{ {'a': 'one\ntwo', 'b': 'tab\t"é" \\', 'k\n': 1, 'in': [{'c': 'x\r'}, 'plain\n']} }}
  - name: a dict quotes control characters for YAML
    template: |
      {{ {'a': '\n\x00\x07\x1b\x1f\x7f\x85\xa0\u2028\ufeff\U0001f600 '} }}
  - name: a dict that is made into text first prints as Python's
    template: |
      {{ {'a': 'x\ny'}|string }} {{ 'd=' ~ {'a': 'x\ny'} }} {{ ({'a': 'x\ny'}, 1) }}
  - name: a printed dict reads back as YAML
    files:
      srv/salt/s.sls: |
        a: {test.nop: [data: {{ {'text': 'one\ntwo\n', 'flag': true, 'none': none} }}]}
    run: salt-call --local --out=json state.show_sls s
  - name: one trailing newline
    template: "a\n"
  - name: no trailing newline
    template: "a"
  - name: several trailing newlines
    template: "a\n\n\n"
  - name: a trailing newline after a trimming tag
    template: "{% if true -%}\na\n{%- endif -%}\n"
  - name: Windows line ends
    template: "a\r\n{% if true %}\r\nb\r\n{% endif %}\r\n"
  - name: mixed line ends
    template: "a\r\nb\nc\rd"
  - name: a byte order mark
    template: "\uFEFF{{ 1 }}\n"
  - name: a state file from Windows
    files:
      srv/salt/s.sls: "\uFEFF{% set x = 1 %}\r\na:\r\n  test.nop:\r\n    - text: |\r\n        one {{ x }}\r\n        two\r\n"
    run: salt-call --local --out=json state.show_sls s
  - name: allow_undefined
    config: "allow_undefined: true"
    template: "[{{ none_such }}] {{ pillar.none or 'x' }} {% for x in missing %}!{% endfor %}"
  - name: jinja_env is not for state files
    config: "jinja_env: {variable_start_string: '<<', variable_end_string: '>>'}"
    template: "<< 1 >> {{ 2 }}"
    run: salt-call --local --out=json state.show_sls flat
  - name: jinja_sls_env is only for state files
    config: "jinja_sls_env: {line_statement_prefix: '%', LINE_COMMENT_PREFIX: '##'}"
    files:
      srv/salt/s.sls: "% for x in 'ab'\n{{ x }}: test.nop ## {{ no }}\n% endfor\n"
    template: "% if false\n"
    run: salt-call --local --out=json state.show_sls s
  - name: trimming blocks
    config: "jinja_env: {trim_blocks: true, lstrip_blocks: true}"
    template: &blocks "a\n  {% if true %}\n  b\n  {% endif %}\nc\n"
  - name: the older options for trimming
    config: "{jinja_trim_blocks: true, jinja_lstrip_blocks: true, jinja_env: {trim_blocks: false}}"
    template: *blocks
  - name: keeping the trailing newline doubles it
    config: "jinja_env: {keep_trailing_newline: true}"
    template: "a\n"
  - name: another newline sequence
    config: 'jinja_env: {newline_sequence: "\r\n"}'
    template: "a\nb\n"
  - name: an option that Salt does not pass on
    config: "jinja_env: {autoescape: true}"
    template: "{{ '<' }}"
  - name: a header sets options
    template: "#jinja2: {\"trim_blocks\": true}\n{% if true %}\na\n{% endif %}\nb\n"
  - name: a header after a pipe
    template: "#!jinja\n#jinja2: {\"trim_blocks\": true}\n{% if true %}\na\n{% endif %}\nb\n"
  - name: a header after an interpreter is text
    template: "#!/bin/sh\n#jinja2: {\"trim_blocks\": true}\n{% if true %}\na\n{% endif %}\n"
  - name: a header that is not JSON is text
    template: "#jinja2: trim_blocks: True\n{% if true %}\na\n{% endif %}\n"
  - name: a header wins over the configuration, in imports too
    config: "jinja_env: {trim_blocks: true}"
    files: {srv/salt/part: *blocks}
    template: "#jinja2: {\"trim_blocks\": false}\n{% include 'part' %}\n"
