# Salt's tags, and how imports are found.
files:
  srv/salt/data.yaml: "port: {{ 40 * 2 }}\nnames: [b, a]\nid: {{ grains.id }}\n"
  srv/salt/data.json: '{"port": {{ 40 * 2 }}, "none": null}'
  srv/salt/words.txt: "one {{ 1 + 1 }}\nthree\n"
  srv/salt/a/place.jinja: &place "{% set place = [tplfile, tpldir, tpldot, sls] %}"
  srv/salt/a/b/place.jinja: *place
  srv/salt/place.jinja: *place
  srv/salt/a/name: "a"
  srv/salt/a/b/name: "a/b"
  srv/salt/name: "root"
  show: |
    printf 'x: {test.nop: [name: "%s"]}\n' "$1" > srv/salt/a/b/s.sls
    salt-call --local --out=json state.show_sls a.b.s
cases:
  - name: import_yaml
    template: "{% import_yaml 'data.yaml' as d %}{{ d }}"
  - name: import_json
    template: "{% import_json 'data.json' as d %}{{ d }}"
  - name: import_text
    template: "{% import_text 'words.txt' as t %}[{{ t }}] {{ t.split() }}"
  - name: import_yaml with a computed name
    template: "{% set f = 'data' %}{% import_yaml f ~ '.yaml' as d %}{{ d.port }}"
  - name: import_yaml of an empty file
    files: {srv/salt/empty.yaml: ""}
    template: "{% import_yaml 'empty.yaml' as d %}{{ d }}"
  - name: import_yaml with and without context
    files: {srv/salt/v.yaml: "v: {{ mine|default('unseen') }}"}
    template: "{% set mine = 1 %}{% import_yaml 'v.yaml' as a %}{% import_yaml 'v.yaml' as b with context %}{{ a }} {{ b }}"
  - name: each import_yaml gives new values
    template: "{% import_yaml 'data.yaml' as a %}{% do a.names.pop() %}{% import_yaml 'data.yaml' as b %}{{ a.names }} {{ b.names }}"
  - name: import_yaml in a loop and a macro
    template: |
      {% for f in ['data.yaml', 'data.json'] %}{% import_yaml f as d %}{{ d.port }} {% endfor %}{{ d is defined }}
      {% macro m() %}{% import_yaml 'data.yaml' as d %}{{ d.id }}{% endmacro %}{{ m() }}
  - name: what import_yaml sets is exported
    files: {srv/salt/map.jinja: "{% import_yaml 'data.yaml' as d %}{% load_json as j %}[1]{% endload %}"}
    template: "{% from 'map.jinja' import d, j %}{{ d.port }} {{ j }}"
  - name: an imported file from Windows
    files: {srv/salt/w.yaml: "\uFEFFa: |\r\n  one\r\n  two\r\nb: 1\r\n"}
    template: "{% import_yaml 'w.yaml' as w %}{{ w }}"
  - name: load_yaml
    template: "{% set n = 2 %}{% load_yaml as d %}\nmode: 0644\n{% for i in range(n) %}\nk{{ i }}: yes\n{% endfor %}\n{% endload %}{{ d }}"
  - name: load_json
    template: '{% load_json as d %}{"a": [{{ 1 }}, true]}{% endload %}{{ d }}'
  - name: load_text
    template: "{% load_text as t %} a {{ 1 }} {% endload %}[{{ t }}]"
  - name: load_yaml that reads its own earlier value
    template: "{% set d = {'n': 1} %}{% load_yaml as d %}n: {{ d.n + 1 }}{% endload %}{{ d }}"
  - name: load_yaml in a loop
    template: "{% for x in 'ab' %}{% load_yaml as d %}{{ x }}: {{ loop.index }}{% endload %}{{ d }}{% endfor %}"
  - name: what is set within load_yaml stays there
    template: "{% load_yaml as d %}{% set inner = 1 %}a: {{ inner }}{% endload %}{{ d }} {{ inner is defined }}"
  - name: profile
    template: "{% profile as 'part ' ~ 1 %}{% set x = 1 %}a{% endprofile %}{{ x }}"
  - name: an import without context sees Salt's variables
    files: {srv/salt/lib: "{% set seen = [grains.id, salt.test.echo('x'), saltenv, pillar, given] %}"}
    run: salt-call --local --out=json slsutil.renderer string="{% from 'lib' import seen %}{{ seen }}" given=1
  - name: places in an import without context
    run: sh show "{% from 'a/place.jinja' import place %}{{ place }} {{ tpldir }}"
  - name: places in an import with context
    run: sh show "{% from 'a/place.jinja' import place with context %}{{ place }}"
  - name: places in an import from the root
    run: sh show "{% from 'place.jinja' import place %}{{ place }}"
  - name: places in a relative import
    run: sh show "{% from '../place.jinja' import place %}{{ place }}"
  - name: relative includes
    run: sh show "{% include './name' %} {% include '../name' %} {% include '../../name' %} {% include './../b/./name' %}"
  - name: a relative include follows the last import
    run: sh show "{% import 'a/place.jinja' as p %}{% include './name' %}"
  - name: a relative name keeps its first meaning
    run: sh show "{% include './name' %} {% import 'a/place.jinja' as p %}{% include './name' %}"
  - name: a relative include in an imported file
    files: {srv/salt/a/outer: "{% include './name' %}"}
    run: sh show "{% include 'a/outer' %}"
  - name: an include cannot leave the tree
    run: sh show "[{% include '../../../name' ignore missing %}{% include 'a/../../../show' ignore missing %}]"
  - name: an include of a list of names
    template: "{% include ['none', 'a/name', 'name'] %}{% include 'none' ignore missing %}"
  - name: an include of a folder is missing
    template: "[{% include 'a' ignore missing %}]"
  - name: an include with odd slashes
    template: "{% include 'a//name' %} {% include 'a/./b/name' %}"
  - name: an include drops its trailing newline
    template: "[{% include 'words.txt' %}]"
  - name: imports come from the file's environment
    config: "file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}"
    files:
      srv/dev/name: dev
      srv/dev/s.sls: "{% include 'name' %}: test.nop\n"
    run: salt-call --local --out=json state.show_sls s saltenv=dev
  - name: inheritance
    files: {srv/salt/base: "<{% block b %}base{% endblock %}>"}
    template: "{% extends 'base' %}{% block b %}{{ super() }} {{ grains.id }}{% endblock %}"
  - name: each state file runs its imports afresh
    files:
      srv/salt/map.jinja: "{% set seen = [] %}"
      srv/salt/one.sls: &counts "{% from 'map.jinja' import seen %}{% do seen.append(sls) %}{{ sls }}: {test.nop: [seen: {{ seen }}]}\n"
      srv/salt/two.sls: *counts
    run: salt-call --local --out=json state.show_sls one,two
  - name: pillar files import from the pillar's tree
    files:
      srv/pillar/top.sls: "base: {'*': [p.q]}\n"
      srv/pillar/p/q.sls: "{% import_yaml './d.yaml' as d %}q: {{ [d, sls, tpldir] }}\n"
      srv/pillar/p/d.yaml: "k: 1\n"
    template: "{{ pillar }}"
