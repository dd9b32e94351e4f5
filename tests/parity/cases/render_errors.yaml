# The first line of an error is Salt's. What follows it is Saltire's own.
files:
  srv/salt/lib.jinja: "{% macro m() %}\n{{ nothing }}\n{% endmacro %}"
  srv/salt/broken.jinja: "\n{% if %}"
  srv/pillar/top.sls: "base: {'*': [app]}\n"
  srv/pillar/app.sls: "app: {port: 80}\n"
  fail: |
    printf '%b' "$1" > srv/salt/s.sls
    salt-call --local --out=json state.show_sls s > out
    echo $?
    sed -n '3{s/\\n.*//;s/"$//;p}' out
cases:
  - name: an undefined name
    run: |-
      sh fail "\n\n{{ nothing }}"
  - name: a missing key
    run: |-
      sh fail "{{ {'a': 1}.nothing }}"
  - name: a missing key of the pillar
    run: |-
      sh fail "{{ pillar.app['nothing'] }}"
  - name: a missing item
    run: |-
      sh fail "{{ [][1] }}"
  - name: an attribute of None
    run: |-
      sh fail "{{ none.a.b }}"
  - name: a missing function
    run: |-
      sh fail "{{ salt['test.nothing']() }}"
  - name: a missing module
    run: |-
      sh fail "{{ salt.nothing.ping() }}"
  - name: a missing function of a module
    run: |-
      sh fail "{{ salt.test.nothing() }}"
  - name: an error in a macro of the file
    run: |-
      sh fail "{% macro m() %}\n{{ nothing }}{% endmacro %}\n{{ m() }}"
  - name: an error in an imported macro
    run: |-
      sh fail "{% from 'lib.jinja' import m %}{{ m() }}"
  - name: a syntax error
    run: |-
      sh fail "\n{{ 1 + }}"
  - name: a syntax error in an import
    run: |-
      sh fail "{% import 'broken.jinja' as b %}"
  - name: an unknown tag
    run: |-
      sh fail "{% nothing %}"
  - name: an unclosed block
    run: |-
      sh fail "{% if 1 %}\n\na"
  - name: an unclosed load_yaml
    run: |-
      sh fail "{% load_yaml as a %}"
  - name: an unknown filter
    run: |-
      sh fail "\n{{ 1|nothing }}"
  - name: an unknown test
    run: |-
      sh fail "{{ 1 is nothing }}"
  - name: a missing import
    run: |-
      sh fail "{% import 'none.jinja' as n %}"
  - name: a missing relative import
    run: |-
      sh fail "{% import_yaml './none.yaml' as n %}"
  - name: a Python error
    run: |-
      sh fail "{{ 1 + 'a' }}"
  - name: a division by zero
    run: |-
      sh fail "{{ 1 // 0 }}"
  - name: raise
    run: |-
      sh fail "{{ raise('No such role') }}"
  - name: the sandbox
    run: |-
      sh fail "{{ ''.__class__.__mro__ }}"
  - name: a function that fails
    run: |-
      sh fail "\n{{ salt['cmd.run']('true', cwd='relative') }}"
  - name: a function that refuses
    run: |-
      sh fail "{{ salt['slsutil.renderer']() }}"
  - name: a function that raises
    run: |-
      sh fail "{{ salt['test.exception']('boom') }}"
  - name: merging what is no dict
    run: |-
      sh fail "{{ salt['defaults.merge']({}, []) }}"
  - name: merging into None
    run: |-
      sh fail "{{ salt['defaults.merge'](none, {}) }}"
  - name: filter_by with a bad merge
    run: |-
      sh fail "{{ salt['grains.filter_by']({}, merge=[1]) }}"
  - name: findup finds nothing
    run: |-
      sh fail "{{ salt['slsutil.findup']('', 'none') }}"
  - name: a narrow banner
    run: |-
      sh fail "{{ salt['slsutil.banner'](4) }}"
  - name: an error after a header
    run: |-
      sh fail "#jinja2: {\"trim_blocks\": true}\n\n{{ nothing }}"
  - name: an unknown option in a pipe
    run: |-
      sh fail "#!jinja -x|yaml\na: 1"
  - name: a repeated key
    run: |-
      sh fail "a: 1\na: 2" > /dev/null; grep -o "found conflicting ID 'a'" out
  - name: a tab in YAML
    run: |-
      sh fail "a:\n\tb: 1"
  - name: a stray colon in YAML
    run: |-
      sh fail "a: b: c"
  - name: bad indentation in YAML
    run: |-
      sh fail "a:\n  b: 1\n c: 2" > /dev/null; grep -o "did not find expected key" out
  - name: an unclosed quote in YAML
    run: |-
      sh fail "a: 'b"
