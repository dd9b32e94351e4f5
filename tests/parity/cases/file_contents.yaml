config: |
  grains: {motto: "be\nbrief", site: {rack: 7}}
  pillar_roots: {base: [@ROOT@/srv/pillar]}
files:
  srv/pillar/top.sls: "base: {'*': [data]}\n"
  srv/pillar/data.sls: |
    key: |
      -----BEGIN-----
      secret
      -----END-----
    app: {name: shop, "a:b": colon, port: 80, hosts: [a, b], blank: ''}
    binary: !!binary //4AAQ==
cases:
  - name: text, numbers and lists
    sls: |
      {% for value in ['one line', '"two\\nlines\\n"', '"gaps\\n\\n\\n"', '42', '1.50', 'True', '[a, 1, "", "b\\nc"]', '""', '"dos\\r\\nmac\\rend"', 'é'] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - contents: {{ value }}
      {% endfor %}
  - name: without a newline
    before: echo a > work/a
    sls: |
      {% for name, value in [('a', 'a'), ('b', '"b\\n\\n"'), ('c', '[c, d]')] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - contents: {{ value }}
          - contents_newline: False
      {% endfor %}
  - name: from the pillar
    before: echo old > work/f1
    sls: |
      {% for key in ['key', 'app:name', 'app:port', 'app:hosts', '[app:name, key]', 'binary', 'gone', '[key, app:gone]'] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - contents_pillar: {{ key }}
      {% endfor %}
      @ROOT@/work/delimited:
        file.managed:
          - contents_pillar: app|a:b
          - contents_delimiter: '|'
  - name: from the grains
    sls: |
      {% for key in ['motto', 'site:rack', '[id, motto]', 'gone'] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - contents_grains: {{ key }}
      {% endfor %}
  - name: empty contents
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: ''
          - allow_empty: False
      @ROOT@/work/b:
        file.managed:
          - contents_pillar: app:blank
          - allow_empty: False
      @ROOT@/work/c:
        file.managed:
          - contents: []
  - name: two origins
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: x
          - source: salt://motd
      @ROOT@/work/b:
        file.managed:
          - contents: x
          - contents_pillar: key
  - name: binary contents
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: !!binary //4AAQ==
      @ROOT@/work/b:
        file.managed:
          - contents_pillar: binary
          - template: jinja
  - name: encodings
    sls: |
      {% for encoding, errors in [('latin-1', 'replace'), ('utf-16', 'strict'), ('UTF-16BE', 'strict'), ('utf-32', 'strict'), ('utf-8-sig', 'strict'), ('ascii', 'ignore'), ('ascii', 'xmlcharrefreplace'), ('ascii', 'backslashreplace')] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - contents: café € 𝄞
          - encoding: {{ encoding }}
          - encoding_errors: {{ errors }}
      {% endfor %}
  - name: contents as a template
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: {% raw %}"{{ a }} {{ b }} {{ pillar.app.name }} {{ saltenv }} {{ name is defined }}"{% endraw %}
          - template: jinja
          - defaults: {a: 1, b: 2}
          - context: {b: 3}
  - name: what a template sees
    files:
      srv/salt/seen: |
        {{ name }} {{ source }} {{ user }} {{ group }} {{ mode }} {{ attrs }} {{ saltenv }}
        {{ grains.id }} {{ pillar.app.port }} {{ opts.id }} {{ salt['pillar.get']('app:name') }}
        {{ extra | default('no extra') }} {{ sls is defined }} {{ tpldir is defined }} {{ makedirs is defined }}
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://seen
          - template: jinja
      @ROOT@/work/b:
        file.managed:
          - source: [salt://gone, salt://seen]
          - template: jinja
          - user: daemon
          - group: 33
          - mode: 640
          - makedirs: True
          - extra: given
  - name: context over defaults
    files:
      srv/salt/conf: "{{ server }} {{ port }} {{ name }}\n"
    before: echo old > work/a
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://conf
          - template: jinja
          - defaults:
              server: {host: a, tls: true}
              port: 80
          - context:
              server: {host: b}
              name: mine
      @ROOT@/work/b:
        file.managed:
          - source: salt://conf
          - template: jinja
          - context:
            server: level with context
            port: 81
  - name: context that is no dict
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: x
          - context: [a]
      @ROOT@/work/b:
        file.managed:
          - contents: x
          - defaults: text
  - name: a template that imports
    files:
      srv/salt/app/map.jinja: "{% set port = pillar.app.port + 1 %}{% macro line(x) %}listen {{ x }};{% endmacro %}"
      srv/salt/app/head: "# for {{ who }}\n"
      srv/salt/app/conf: |
        {% from 'app/map.jinja' import port, line with context -%}
        {% include 'app/head' %}
        {{ line(port) }}
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://app/conf
          - template: jinja
          - context: {who: you}
  - name: a local template
    before: echo '{{ source }} {{ 1 + 1 }}' > original
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: @ROOT@/original
          - template: jinja
  - name: an engine that nobody has
    files:
      srv/salt/motd: "x\n"
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - template: ninja
      @ROOT@/work/b:
        file.managed:
          - contents: x
          - template: ninja
  - name: sources as people save them
    before:
      - cd srv/salt && printf 'a {{ 1 }}\r\nb\r\n' > crlf && printf 'a {{ 1 }}\rb\r' > cr && printf '\357\273\277a {{ 1 }}\n' > bom
        && printf 'a {{ 1 }}' > bare && printf 'a {{ 1 }}\n\n\n' > gaps && printf '' > empty && printf '\377\376a\0{\0{\0\n\0' > wide
        && printf 'a\302\240{{ 1 }}\t \f\n' > spaces
    sls: |
      {% for name in 'crlf cr bom bare gaps empty wide spaces'.split() %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - source: salt://{{ name }}
      @ROOT@/work/{{ name }}.rendered:
        file.managed:
          - source: salt://{{ name }}
          - template: jinja
      {% endfor %}
