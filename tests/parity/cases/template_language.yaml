files:
  srv/salt/data.yaml: "port: {{ 8000 + 80 }}\nhosts: [b, a]\n"
  srv/salt/lib.jinja: "{% set settings = {'port': 80} %}{% set _hidden = 1 %}{% macro greet(n) %}hi {{ n }}{% endmacro %}body\n"
  srv/salt/peek.jinja: "{% set seen = local|default('unseen') %}{% set has_grains = grains is defined %}{{ seen }}\n"
  srv/salt/base.jinja: "<{% block head %}head{% endblock %}|{% block body %}base{% endblock %}|{{ title|default('-') }}>\n"
  srv/salt/middle.jinja: "{% extends 'base.jinja' %}{% block body %}m({{ super() }}){% endblock %}\n"
cases:
  - name: printing scalars
    template: |
      {{ none }}
      {{ true }}
      {{ 1 }}
      {{ 1.0 }}
      {{ 1e16 }}
      {{ 1e-5 }}
      {{ 0.1 + 0.2 }}
      {{ -0.0 }}
      {{ 10 ** 30 }}
      {{ 'é'|to_bytes }}
  - name: printing containers
    template: |
      {{ [1, 'a', none, true, 1.5] }}
      {{ (1,) }}
      {{ () }}
      {{ {'a': {'b': [(1, 2)]}} }}
      {{ {} }}
      {{ {1: 2, none: (), (1, 2): 3} }}
  - name: printing quotes in a list
    template: |
      {{ ["it's", 'say "x"', 'both \' "', 'a\\b', 'é\xa0\x00😀', 'a\nb'] }}
  - name: printing a dict quotes line breaks for YAML
    template: |
      {{ {'k': 'a\nb', 't': 'a\t"é"', 'l': ['a\nb'], 'd': {'k': 'x\r'}} }}
      {{ [{'k': 'a\n'}] }}
      {{ {'k': 'a\nb'}|string }}
      {{ '' ~ {'k': 'a\nb'} }}
  - name: printing a dict with an undefined value is an error
    template: |
      {{ {'a': {'b': nothing} } }}
  - name: printing a dict with an object in it
    template: |
      {% import 'lib.jinja' as lib %}{{ {'m': lib, 'r': range(1), 'l': [nothing], 'd': [{'k': nothing}]} }}
  - name: printing an ordered dict
    template: |
      {% set o = odict([('b', 1), ('a', odict())]) %}{{ o }} {{ [o] }} {{ o|string }} {{ o == {'a': {}, 'b': 1} }} {{ o is mapping }}
  - name: printing views and ranges
    template: |
      {{ {'a': 1}.keys() }}
      {{ {'a': 1}.values() }}
      {{ {'a': 1}.items() }}
      {{ range(3) }}
      {{ range(1, 9, 2) }}
  - name: literals of numbers
    template: |
      {{ 1_000 }}
      {{ 0x1F }}
      {{ 0o17 }}
      {{ 0b101 }}
      {{ 1.5e3 }}
      {{ 1E-2 }}
      {{ True }}
      {{ None }}
      {{ FALSE is defined }}
  - name: literals of strings
    template: |
      {{ 'a' "b" }}
      {{ '\x41\u00e9\101' }}
      {{ '\d\/\w' }}
      {{ "}}" }}
      {{ '{% x %}' }}
      {{ 'a\\b' }}
  - name: trailing commas and bare tuples
    template: |
      {{ [1, 2,] }}
      {{ {'a': 1,} }}
      {{ 1, 2 }}
      {{ (1, 2,) }}
  - name: integer arithmetic
    template: |
      {{ 7 // 2 }}
      {{ -7 // 2 }}
      {{ -7 % 3 }}
      {{ 7 % -3 }}
      {{ 2 ** 10 }}
      {{ 2 ** -1 }}
      {{ 6 / 3 }}
      {{ true + true }}
      {{ 2 ** 3 ** 2 }}
  - name: float arithmetic
    template: |
      {{ 7.5 // 2 }}
      {{ -7.5 % 2 }}
      {{ 1 / 3 }}
      {{ 1e308 * 10 }}
      {{ 2 ** 0.5 }}
      {{ 3 * 1.1 }}
  - name: division by zero is an error
    template: |
      {{ 1 // 0 }}
  - name: adding and repeating sequences
    template: |
      {{ [1] + [2] }}
      {{ (1,) + (2,) }}
      {{ 'ab' * 2 }}
      {{ 2 * [0] }}
      {{ 'a' * -1 }}
      {{ 'a' + 'b' }}
  - name: adding text to a number is an error
    template: |
      {{ 'a' + 1 }}
  - name: joining with a tilde
    template: |
      {{ 1 ~ none ~ [1] ~ 1.0 ~ true }}
      {{ 1 ~ 2 * 3 }}
      {{ 'a' ~ 'b'|upper }}
  - name: comparisons
    template: |
      {{ 1 < 2 < 3 }}
      {{ 1 == 1.0 == true }}
      {{ 'a' < 'B' }}
      {{ [1, 2] < [1, 3] }}
      {{ (1,) == [1] }}
      {{ {'a': 1, 'b': 2} == {'b': 2, 'a': 1} }}
      {{ '10' < '9' }}
      {{ '1' != 1 }}
  - name: ordering text and a number is an error
    template: |
      {{ '1' < 2 }}
  - name: membership
    template: |
      {{ 'a' in 'cat' }}
      {{ 1 in [1.0] }}
      {{ 'k' in {'k': 1} }}
      {{ 1 not in {'k': 1} }}
      {{ '' in '' }}
      {{ 2 in range(3) }}
      {{ ('k', 1) in {'k': 1}.items() }}
  - name: and and or return an operand
    template: |
      {{ 0 or 'a' }}
      {{ [] and 1 }}
      {{ 1 and [] }}
      {{ none or none }}
      {{ not [] }}
      {{ true or nothing }}
      {{ not 1 == 2 }}
  - name: conditional expressions
    template: |
      {{ 'a' if 0 else 'b' if 1 else 'c' }}
      {{ ('x' if false)|default('unset') }}
      {{ 1 + 1 if true else 0 }}
      {{ ['a' if true] }}
      [{{ 'a' if false }}]
  - name: truth
    template: |
      {% for v in [0, 0.0, '', '0', 'False', [], [0], {}, none, (), range(0), []|select] %}{{ 'T' if v else 'F' }}{% endfor %}
  - name: precedence of filters
    template: |
      {{ -1|abs }}
      {{ 1 + 2|string|length }}
      {{ not 0|int }}
      {{ (1 + 2)|string * 2 }}
      {{ 2 * 3 is odd }}
  - name: indexing
    template: |
      {{ [1, 2, 3][-1] }}
      {{ 'héllo'[1] }}
      {{ (1, 2).0 }}
      {{ [[1]].0.0 }}
      {{ {1: 'a'}[1.0] }}
      {{ [1][5] is defined }}
  - name: slicing
    template: |
      {{ [0, 1, 2, 3, 4][1:-1] }}
      {{ 'héllo'[::-1] }}
      {{ (1, 2, 3)[:9] }}
      {{ [0, 1, 2, 3][::2] }}
      {{ 'abc'[5:] }}
      {{ range(9)[2:7:2]|list }}
  - name: attributes come before items
    template: |
      {% set d = {'items': 1, 'k': 2, 'a-b': 3} %}{{ d['items'] }} {{ d.items is callable }} {{ d.k }} {{ d['a-b'] }} {{ d['keys']()|list }} {{ d|attr('k') is defined }}
  - name: an undefined name is an error
    template: |
      {{ nothing }}
  - name: a missing key is an error
    template: |
      {{ {'a': 1}.b }}
  - name: an attribute of what is undefined is an error
    template: |
      {{ nothing.a|default(1) }}
  - name: a condition that is undefined is an error
    template: |
      {% if nothing %}x{% endif %}
  - name: default
    template: |
      {{ nothing|default('d') }}
      {{ none|default('d') }}
      {{ ''|d('d', true) }}
      {{ {'a': 1}.b|default([]) }}
      {{ 0|default(5, boolean=true) }}
      {{ nothing|default }}
  - name: the sandbox hides internals
    template: |
      {{ ''.__class__ }}
  - name: append and extend
    template: |
      {% set l = [] %}{% do l.append(1) %}{% do l.extend((2, 3)) %}{% do l.extend('ab') %}{{ l.append([4]) }} {{ l }}
  - name: insert remove and pop
    template: |
      {% set l = [1, 2, 3, 2] %}{% do l.insert(-1, 'x') %}{% do l.remove(2) %}{{ l.pop() }} {{ l.pop(0) }} {{ l }}{% do l.insert(9, 0) %} {{ l }}
  - name: sort and reverse in place
    template: |
      {% set l = ['b', 'C', 'a'] %}{% do l.sort() %}{{ l }}{% do l.reverse() %}{{ l }}{% do l.sort(reverse=true) %}{{ l }}{% do l.clear() %}{{ l }}
  - name: index and count
    template: |
      {{ [1, 2, 1].index(1, 1) }}
      {{ [1, true, 1.0].count(1) }}
      {{ ('a', 'b').index('b') }}
  - name: removing what a list lacks is an error
    template: |
      {% do [1].remove(2) %}
  - name: lists are shared and copies are shallow
    template: |
      {% set a = [[1]] %}{% set b = a %}{% set c = a.copy() %}{% set d = a[:] %}{% do b.append(2) %}{% do c[0].append(3) %}{{ a }} {{ c }} {{ d }} {{ a is sameas b }}
  - name: a literal is new each time
    template: |
      {% for i in [1, 2] %}{% set l = [] %}{% do l.append(i) %}{{ l }}{% endfor %}{% macro m(l=[]) %}{% do l.append(1) %}{{ l }}{% endmacro %}{{ m() }}{{ m() }}
  - name: repeating a list shares its items
    template: |
      {% set l = [[]] * 2 %}{% do l[0].append(1) %}{{ l }}
  - name: update
    template: |
      {% set d = {'a': 1, 'b': 2} %}{% do d.update({'a': 3, 'c': 4}) %}{% do d.update([('e', 5)], f=6) %}{{ d }} {{ d.update() }}
  - name: get and setdefault
    template: |
      {% set d = {'n': none} %}{{ d.get('n', 1) }} {{ d.get('x') }} {{ d.get('x', {}).get('y', 2) }}{% do d.setdefault('l', []).append(1) %}{% do d.setdefault('l', []).append(2) %} {{ d }}
  - name: pop and popitem
    template: |
      {% set d = {'a': 1, 'b': 2, 'c': 3} %}{{ d.pop('a') }} {{ d.pop('a', none) }} {{ d.popitem() }}{% do d.update(a=0) %} {{ d }}{% do d.clear() %} {{ d }}
  - name: views follow their dict
    template: |
      {% set d = {'a': 1} %}{% set keys = d.keys() %}{% do d.update(b=2) %}{{ keys|list }} {{ d.values()|sum }} {{ d.items()|first }} {{ keys|length }}
  - name: changing a dict in a loop over it is an error
    template: |
      {% set d = {'a': 1} %}{% for k in d %}{% do d.update(b=1) %}{% endfor %}
  - name: equal numbers are one key
    template: |
      {{ {1: 'a', 1.0: 'b', true: 'c', '1': 'd'} }}
      {{ {'a': 1, 'b': 2, 'a': 3} }}
  - name: the dict function
    template: |
      {{ dict(a=1) }}
      {{ dict([('a', 1)], b=2) }}
      {{ dict({'a': 1}, **{'a': 2, 'c': 3}) }}
      {{ dict.fromkeys('ab', 0) }}
  - name: changing a nested member in a loop
    template: |
      {% set d = {'u': {'a': {'g': []}, 'b': {'g': [0]}}} %}{% for n, u in d.u.items() %}{% do u.g.append(n) %}{% do u.update(seen=true) %}{% endfor %}{{ d }}
  - name: changing a list through if and set
    template: |
      {% set l = [] %}{% if l.append(1) %}{% endif %}{% set _ = l.append(2) %}{% do l.append(3) if false %}{% do l.append(4) if true else none %}{{ l }}
  - name: a loop sees what is appended
    template: |
      {% set l = [1] %}{% for i in l %}{{ i }}{% if i < 4 %}{% do l.append(i + 1) %}{% endif %}{% endfor %}
  - name: split
    template: |
      {{ ' a  b '.split() }}
      {{ 'a,,b'.split(',') }}
      {{ 'a.b.c'.split('.', 1) }}
      {{ 'a.b.c'.rsplit('.', 1) }}
      {{ ''.split(',') }}
      {{ ' a b c '.split(none, 1) }}
  - name: splitlines and partition
    template: |
      {{ 'a\r\nb\n\nc'.splitlines() }}
      {{ 'a\nb\n'.splitlines(true) }}
      {{ 'a=b=c'.partition('=') }}
      {{ 'a=b=c'.rpartition('=') }}
      {{ 'a'.rpartition('=') }}
  - name: strip and affixes
    template: |
      {{ [' a\n'.strip(), 'xxaxy'.strip('xy'), './a'.lstrip('./'), 'a//'.rstrip('/'), 'v1'.removeprefix('v'), 'a.sls'.removesuffix('.sls')] }}
  - name: searching text
    template: |
      {{ 'abc'.startswith(('x', 'a')) }}
      {{ 'abc'.endswith('b', 0, 2) }}
      {{ 'éabab'.find('b') }}
      {{ 'abab'.rfind('a') }}
      {{ 'a'.find('x') }}
      {{ 'aaa'.count('aa') }}
      {{ 'abc'.index('c') }}
  - name: changing case
    template: |
      {{ "it's a-b".title() }}
      {{ "it's a-b"|title }}
      {{ 'aB c'.capitalize() }}
      {{ 'ß'.upper() }}
      {{ 'aB'.swapcase() }}
      {{ 'ÉA'|lower }}
      {{ 'aB'|capitalize }}
  - name: classes of text
    template: |
      {{ ['12'.isdigit(), '-1'.isdigit(), ''.isdigit(), 'é'.isalpha(), 'a1'.isalnum(), ' '.isspace(), 'a1'.islower(), 'A'.isupper(), 'a_b'.isidentifier()] }}
  - name: padding text
    template: |
      {{ ['a'.ljust(3), 'a'.rjust(3, '.'), 'ab'.center(5, '*'), '-5'.zfill(4), 'a\tb'.expandtabs(4), 'a'|center(4)] }}
  - name: replace and join methods
    template: |
      {{ 'aaa'.replace('a', 'b', 2) }}
      {{ 'ab'.replace('', '-') }}
      {{ ', '.join(['a', 'b']) }}
      {{ '-'.join({'x': 1, 'y': 2}) }}
      {{ '.'.join('abc') }}
  - name: joining numbers by the method is an error
    template: |
      {{ ','.join([1]) }}
  - name: encode and decode
    template: |
      {{ 'é'.encode() }}
      {{ 'é'.encode('latin-1').decode('latin-1') }}
      {{ 'é'.encode('ascii', 'ignore') }}
      {{ 'ab'.encode().hex() }}
      {{ 'ab'.encode()[0] }}
  - name: percent with text
    template: |
      {{ '%s:%s' % ('a', 1) }}
      {{ '%s' % [1] }}
      {{ '%r %%' % 'a' }}
      {{ '%-4s|%4s|%.2s' % ('a', 'b', 'cde') }}
      {{ '%s' % none }}
      {{ '%c' % 65 }}
  - name: percent with numbers
    template: |
      {{ '%d %03d %+d' % (1.9, 7, 7) }}
      {{ '%x %#X %o %04o' % (255, 255, 8, 420) }}
      {{ '%.2f %e %g' % (2.675, 1234.5, 1e-5) }}
      {{ '%*d' % (4, 1) }}
  - name: percent with names
    template: |
      {{ '%(a)s-%(b)02d' % {'a': 'x', 'b': 3} }}
      {{ '%s' % {'a': 1} }}
  - name: percent with too few values is an error
    template: |
      {{ '%s %s' % ('a',) }}
  - name: the format filter
    template: |
      {{ '%s-%d'|format('a', 1) }}
      {{ '%(k)s'|format(k=[1]) }}
      {{ '%s'|format((1, 2)) }}
  - name: the format method
    template: |
      {{ '{} {}'.format('a', none) }}
      {{ '{1}{0}{1}'.format('a', 'b') }}
      {{ '{k} {{x}}'.format(k=[1]) }}
      {{ '{0[a]} {1[0]!r}'.format({'a': 1}, ['b']) }}
      {{ '{a}'.format(**{'a': 1}) }}
  - name: format specifications
    template: |
      {{ '{:>5}|{:<5}|{:*^5}'.format('a', 1, 'b') }}
      {{ '{:05.1f} {:,} {:#x} {:08b} {:.0%} {:e}'.format(2.25, 1234567, 255, 5, 0.5, 10) }}
      {{ '{:{w}}|'.format('a', w=3) }}
  - name: int and float
    template: |
      {{ ['12', '1.9', 'a', '', none, true, -1.9, ' 7 ']|map('int')|list }}
      {{ 'a'|int(-1) }}
      {{ '0644'|int(base=8) }}
      {{ '0x1f'|int(0, 16) }}
      {{ ['1', 'a', 2]|map('float')|list }}
  - name: round and abs
    template: |
      {{ 2.5|round }}
      {{ 3.5|round|int }}
      {{ 2.675|round(2) }}
      {{ 2.1|round(0, 'ceil') }}
      {{ 2.99|round(1, 'floor') }}
      {{ 15|round(-1) }}
      {{ -2|abs }}
  - name: string list and length
    template: |
      {{ 1.0|string }}
      {{ none|string|length }}
      {{ 'ab'|list }}
      {{ {'a': 1}|list }}
      {{ 'é😀'|length }}
      {{ {'a': 1}|count }}
  - name: join
    template: |
      {{ [1, none, 'a']|join(',') }}
      {{ 'abc'|join('-') }}
      {{ [{'n': 'a'}, {'n': 'b'}]|join(' ', attribute='n') }}
      {{ []|join }}
  - name: sort
    template: |
      {{ ['b', 'A', 'a']|sort }}
      {{ ['b', 'A', 'a', 'C']|sort(case_sensitive=true, reverse=true) }}
      {{ [{'a': 2, 'b': 1}, {'a': 1, 'b': 2}]|sort(attribute='a') }}
      {{ {'b': 1, 'a': 2}.items()|sort }}
  - name: dictsort and items
    template: |
      {{ {'b': 1, 'A': 2, 'c': 0}|dictsort }}
      {{ {'b': 1, 'A': 2, 'c': 0}|dictsort(by='value', reverse=true) }}
      {{ {'a': 1}|items|list }}
      {{ nothing|items|list }}
  - name: map
    template: |
      {{ ['a', 'b']|map('upper')|list }}
      {{ [{'a': {'b': 1}}, {'a': {}}]|map(attribute='a.b', default=0)|list }}
      {{ ['a.b']|map('replace', '.', '-')|list }}
      {{ [(1, 2)]|map(attribute=1)|list }}
  - name: select and reject
    template: |
      {{ [0, 1, 2, 3]|select|list }}
      {{ [1, 2, 3]|select('odd')|list }}
      {{ [1, 2, 3]|reject('in', [2])|list }}
      {{ [1, 5]|select('>', 2)|list }}
      {{ [none, 'a']|reject('none')|list }}
  - name: selectattr and rejectattr
    template: |
      {% set l = [{'n': 'a', 'on': true}, {'n': 'b', 'on': false}, {'n': 'c'}] %}
      {{ l|selectattr('on', 'defined')|selectattr('on')|list }}
      {{ l|rejectattr('n', 'eq', 'a')|map(attribute='n')|join }}
  - name: a generator is used up and is always true
    template: |
      {% set g = [1, 2]|map('string') %}{{ g|first }} {{ g|list }} {{ g|list }} {{ 'T' if g }}
  - name: groupby
    template: |
      {% for key, members in [{'k': 'b', 'v': 1}, {'k': 'a', 'v': 2}, {'k': 'B', 'v': 3}]|groupby('k') %}{{ key }}={{ members|map(attribute='v')|list }} {% endfor %}
  - name: batch and slice
    template: |
      {{ range(5)|batch(2)|list }}
      {{ range(5)|batch(2, 'x')|list }}
      {{ range(5)|slice(2)|list }}
      {{ range(4)|slice(3, 0)|list }}
  - name: first last reverse and sum
    template: |
      {{ 'abc'|first }}
      {{ [1, 2]|last }}
      {{ 'abc'|reverse }}
      {{ [1, 2]|reverse|list }}
      {{ [1, 2.5]|sum }}
      {{ [[1], [2]]|sum(start=[]) }}
      {{ [{'v': 2}]|sum('v', 1) }}
  - name: trim replace and truncate
    template: |
      {{ ' a '|trim }}
      {{ '--a-'|trim('-') }}
      {{ 'aaa'|replace('a', 1, 2) }}
      {{ 'one two three four'|truncate(12, leeway=0) }}
      {{ 'one two three four'|truncate(9, true, '', 0) }}
  - name: wordwrap and wordcount
    template: |
      {{ 'the quick brown fox jumps over well-known dogs'|wordwrap(12) }}
      {{ 'abcdefgh'|wordwrap(3, wrapstring='|') }}
      {{ 'a b, c'|wordcount }}
  - name: escaping
    template: |
      {{ '<a href="x">&\'</a>'|e }}
      {{ '<'|e|e }}
      {{ '<'|e|forceescape }}
      {{ '<'|safe + '<' }}
      {{ '<b>a</b>  &amp; b'|striptags }}
      {% autoescape true %}{{ '<' }}{{ '<'|safe }}{{ ['<']|json }}{% endautoescape %}
  - name: urlencode urlize and xmlattr
    template: |
      {{ 'a b/é&'|urlencode }}
      {{ {'q': 'a b', 'n': 1}|urlencode }}
      {{ 'see http://example.com.'|urlize }}
      {{ {'a': '<', 'b': none}|xmlattr }}
  - name: filesizeformat
    template: |
      {{ 1|filesizeformat }}
      {{ 1500|filesizeformat }}
      {{ (2 ** 30)|filesizeformat(true) }}
  - name: tests of type
    template: |
      {% for v in ['a', 1, 1.0, true, none, [], (), {}] %}{{ [v is string, v is number, v is integer, v is float, v is boolean, v is mapping, v is iterable, v is sequence, v is none]|map('int')|join }} {% endfor %}
  - name: tests of value
    template: |
      {{ [3 is odd, 3 is even, 9 is divisibleby 3, 1 is true, true is sameas true, 0 is sameas false, 'a' is lower, 'a' is not upper, 1 is in [1], 2 is ge 2, 'yaml' is filter, 'match' is test, range is callable] }}
  - name: the loop variable
    template: |
      {% for c in 'abc' %}{{ loop.index }}{{ loop.index0 }}{{ loop.revindex }}{{ loop.revindex0 }}{{ loop.length }}{{ loop.first }}{{ loop.last }}{{ loop.previtem|d('-') }}{{ loop.nextitem|d('-') }} {% endfor %}
  - name: cycle and changed
    template: |
      {% for n in [1, 1, 2] %}{{ loop.cycle('a', 'b') }}{{ loop.changed(n) }} {% endfor %}
  - name: a loop with a condition and an else
    template: |
      {% for n in range(6) if n is odd %}{{ n }}{{ ',' if not loop.last }}{% endfor %} {% for n in [1] if false %}x{% else %}empty{% endfor %}
  - name: unpacking
    template: |
      {% for a, (b, c) in [(1, (2, 3)), [4, 'xy']] %}{{ a }}{{ b }}{{ c }} {% endfor %}{% set p, q = 'k=v'.split('=') %}{{ q }}{{ p }}
  - name: unpacking too many is an error
    template: |
      {% set a, b = [1, 2, 3] %}
  - name: nested loops
    template: |
      {% for a in 'ab' %}{% set outer = loop %}{% for b in 'xy' %}{{ outer.index }}{{ loop.index }} {% endfor %}{{ loop.index }};{% endfor %}
  - name: a recursive loop
    template: |
      {% for k, v in {'a': {'b': {'c': 1}}, 'd': 2}.items() recursive %}{{ loop.depth }}{{ k }}{% if v is mapping %}({{ loop(v.items()) }}){% endif %}{% endfor %}
  - name: break and continue
    template: |
      {% for n in range(9) %}{% if n is even %}{% continue %}{% endif %}{% for m in 'ab' %}{{ m }}{% break %}{% endfor %}{{ n }}{% if n > 4 %}{% break %}{% endif %}{% endfor %}
  - name: looping over none is an error
    template: |
      {% for x in none %}{% endfor %}
  - name: set in a loop stays in its turn
    template: |
      {% set n = 0 %}{% for i in [1, 2] %}{{ n }}{% set n = n + i %}{{ n }} {% endfor %}{{ n }} {{ i is defined }}
  - name: set in an if is seen after it
    template: |
      {% if true %}{% set a = 1 %}{% elif true %}{% set b = 2 %}{% else %}{% set b = 3 %}{% endif %}{{ a }} {{ b is defined }}
  - name: a namespace outlives a loop
    template: |
      {% set ns = namespace(sum=0, seen=[]) %}{% for i in [1, 2] %}{% set ns.sum = ns.sum + i %}{% set ns.last = i %}{% endfor %}{{ ns.sum }} {{ ns.last }} {{ ns }}
  - name: setting an attribute of a dict is an error
    template: |
      {% set d = {} %}{% set d.a = 1 %}
  - name: with
    template: |
      {% set a = 1 %}{% with a = a + 1, b = a %}{{ a }}{{ b }}{% set c = 3 %}{% endwith %}{{ a }} {{ c is defined }}{% with %}{% set a = 9 %}{% endwith %} {{ a }}
  - name: set blocks
    template: |
      {% set a %} x{{ 1 }} {% endset %}{% set b|trim|upper %} y {% endset %}{% set c|load_yaml %}k: [1]{% endset %}[{{ a }}][{{ b }}]{{ c.k }}
  - name: filter blocks
    template: |
      {% filter upper|replace('A', '-') %}a{{ 'b' }}{% endfilter %} {% filter indent(2, true) %}x
      y{% endfilter %}
  - name: a variable hides a global
    template: |
      {% set range = 1 %}{% set dict = {'a': 1} %}{% set yaml = [2] %}{{ range }} {{ dict.a }} {{ yaml|yaml }}
  - name: cycler and joiner
    template: |
      {% set c = cycler('a', 'b') %}{% set j = joiner('|') %}{% for i in range(3) %}{{ j() }}{{ c.next() }}{% endfor %} {{ c.current }}
  - name: macro arguments
    template: |
      {% macro m(a, b=2, c=a) %}{{ a }}{{ b }}{{ c }}{% endmacro %}{{ m(1) }} {{ m(1, c=3) }} {{ m(b=0, a=5) }} {{ m(*[7, 8]) }} {{ m(**{'a': 9}) }}
  - name: varargs and kwargs
    template: |
      {% macro m(a) %}{{ a }} {{ varargs }} {{ kwargs }}{% endmacro %}{{ m(1, 2, 3, z=1, y=2) }} {{ m.name }} {{ m.arguments }}
  - name: a macro's missing argument is undefined
    template: |
      {% macro m(a) %}{{ a is defined }}{% endmacro %}{{ m() }}
  - name: an unknown argument of a macro is an error
    template: |
      {% macro m(a) %}{% endmacro %}{{ m(b=1) }}
  - name: a macro returns text
    template: |
      {% macro m() %}[1, 2]{% endmacro %}{{ m()|length }} {{ m()|load_yaml|length }} {{ m() is string }} {{ [m()] }}
  - name: a recursive macro
    template: |
      {% macro show(v, depth=0) %}{% for k, x in v|dictsort %}
      {{ '  ' * depth }}{{ k }}:{% if x is mapping %}{{ show(x, depth + 1) }}{% else %} {{ x }}{% endif %}{% endfor %}{% endmacro %}{{ show({'b': {'d': {'e': 1}, 'c': 2}, 'a': 3}) }}
  - name: a macro changes its argument
    template: |
      {% macro merge(a, b) %}{% for k, v in b.items() %}{% if v is mapping and k in a %}{{ merge(a[k], v) }}{% else %}{% do a.update({k: v}) %}{% endif %}{% endfor %}{% endmacro %}{% set d = {'x': {'y': 1}} %}{% do merge(d, {'x': {'z': 2}, 'w': 3}) %}{{ d }}
  - name: a macro sees later values of outer names
    template: |
      {% set a = 1 %}{% macro m() %}{{ a }}{% set a = 5 %}{{ a }}{% endmacro %}{% set a = 2 %}{{ m() }} {{ a }}{% for a in [7] %} {{ m() }}{% endfor %}
  - name: call blocks
    template: |
      {% macro each(l) %}{% for x in l %}<{{ caller(x, loop.index) }}>{% endfor %}{% endmacro %}{% set s = '!' %}{% call(x, n) each('ab') %}{{ n }}{{ x }}{{ s }}{% endcall %}
  - name: import a module
    template: |
      {% import 'lib.jinja' as lib %}{{ lib.greet('a') }} {{ lib.settings }} {{ lib._hidden is defined }} [{{ lib }}]
  - name: import names
    template: |
      {% from 'lib.jinja' import greet as hello, settings %}{{ hello(settings.port) }}
  - name: importing a missing name fails on use
    template: |
      {% from 'lib.jinja' import nothing %}{{ nothing }}
  - name: import without context
    template: |
      {% set local = 1 %}{% from 'peek.jinja' import seen, has_grains %}{{ seen }} {{ has_grains }}
  - name: import with context
    template: |
      {% set local = 1 %}{% from 'peek.jinja' import seen with context %}{{ seen }}{% for local in [2] %}{% import 'peek.jinja' as p with context %} {{ p.seen }}{% endfor %}
  - name: imports without context share their values
    template: |
      {% from 'lib.jinja' import settings %}{% do settings.update(port=1) %}{% import 'lib.jinja' as again %}{% import 'lib.jinja' as fresh with context %}{{ again.settings }} {{ fresh.settings }}
  - name: a computed import
    template: |
      {% set name = 'li' ~ 'b' %}{% from name ~ '.jinja' import settings %}{% import_yaml ['data', 'yaml']|join('.') as y %}{{ settings }} {{ y.port }}
  - name: a missing import is an error
    template: |
      {% import 'none.jinja' as x %}
  - name: include sees variables and keeps its own
    template: |
      {% set local = 1 %}{% include 'peek.jinja' %} {% include 'peek.jinja' without context %} {% for local in 'ab' %}{% include 'peek.jinja' %}{% endfor %} {{ seen is defined }}
  - name: include what may be missing
    template: |
      {% include 'none.jinja' ignore missing %}|{% include ['none.jinja', 'peek.jinja'] %}
  - name: include through a filter
    template: |
      k:
      {% filter indent(2, true) %}{% include 'data.yaml' %}{% endfilter %}
  - name: the map file idiom
    template: |
      {% import_yaml 'data.yaml' as defaults %}{% set m = salt['grains.filter_by']({'solo': {'port': 1}}, grain='id', merge=salt['pillar.get']('x:lookup', {'user': 'u'})) %}{% do defaults.update(m) %}{{ defaults|json }}
  - name: extends
    template: |
      {% extends 'base.jinja' %}dropped{% block body %}child{% endblock %}
  - name: super and self
    template: |
      {% extends 'base.jinja' %}{% block head %}{{ super() }}+{% endblock %}{% block body %}{{ self.head() }}{% endblock body %}
  - name: three levels of inheritance
    template: |
      {% extends 'middle.jinja' %}{% block body %}c({{ super() }}|{{ super.super() }}){% endblock %}
  - name: a child sets variables for its parent
    template: |
      {% extends 'base.jinja' if true else 'none' %}{% set title = 'set' %}{% from 'lib.jinja' import greet %}{% block body %}{{ greet(title) }}{% endblock %}
  - name: scoped blocks
    template: |
      {% for i in [1, 2] %}{% block a scoped %}{{ i }}{% endblock %}{% block b %}{{ i is defined }}{% endblock %}{% endfor %}
  - name: tags leave their lines
    template: |
      a
        {% if true %}
        b
        {% endif %}
      c
  - name: minus strips white space
    template: "a \n  {%- if true -%} \n b \n {{- 1 -}} \n {#- c -#} \n d {%- endif %} \ne\n"
  - name: a list written by a loop
    template: |
      pkgs:
      {%- for p in ['a', 'b'] %}
        - {{ p }}
      {%- endfor %}
      end
  - name: comments
    template: |
      a{# {{ nothing }} {% if %}
       #}b # {{ 1 }}
  - name: raw
    template: |
      {% raw %}{{ a }} {% if %} {# c #}{% endraw %} {%- raw -%}  x  {%- endraw -%} {{ '{{' }}
  - name: expressions span lines
    template: |
      {% set d = {
        'a': [1,
              2],
        'b': {'c': {}}}
      %}{{ d
        |json }}
  - name: trim_blocks and lstrip_blocks by a header
    template: |
      #jinja2: {"trim_blocks": true, "lstrip_blocks": true}
      a
        {% if true %}
        b
        {%+ endif +%}
      c
  - name: line statements by a header
    template: |
      #jinja2: {"line_statement_prefix": "%", "line_comment_prefix": "##"}
      % for i in [1, 2]:
      {{ i }} ## note
      % endfor
      end
  - name: other delimiters by a header
    template: |
      #jinja2: {"variable_start_string": "<<", "variable_end_string": ">>"}
      {{ kept }} << 1 + 1 >>
  - name: the profile tag
    template: |
      {% profile as 'part' %}{% set a = 1 %}x{% endprofile %}{{ a }}
  - name: an unknown filter is an error
    template: |
      {{ 1|no_such_filter }}
  - name: an unclosed block is an error
    template: |
      {% if true %}x
