files:
  srv/salt/data.yaml: "port: {{ 8000 + 80 }}\nhosts: [b, a]\n"
  srv/salt/data.json: "{\"b\": 1, \"a\": [null]}\n"
cases:
  - name: json sorts keys and keeps UTF-8
    template: |
      {{ {'b': [1, 2.0, none, true], 'a': 'é😀\n"', 'c': {'z': (), 'y': {}}}|json }}
  - name: json of scalars
    template: |
      {{ 'a<b'|json }}
      {{ 1|json }}
      {{ none|json }}
      {{ 1e20|json }}
      {{ false|json }}
      {{ ''|json }}
      {{ 'nan'|float|json }}
      {{ '\x00\x7f'|json }}
  - name: json with an indent
    template: |
      {{ {'a': [1, {'b': []}], 'c': ' x'}|json(indent=2) }}
      {{ [1, [2]]|json(true, 0) }}
      {{ [1, [2]]|json(indent='\t') }}
      {{ [1]|json(indent=-1) }}
  - name: json without sorting
    template: |
      {{ {'b': 1, 'a': 2, 3: 4, none: 5, false: 6, 1.5: 7}|json(sort_keys=false) }}
      {{ {10: 'a', 9: 'b'}|json }}
  - name: json is markup
    template: |
      {{ [[1]|json] }}
      {{ ['<']|json|e }}
      {{ '<' + ['a']|json }}
      {{ '<' ~ ['a']|json }}
      {{ 1|json is escaped }}
      {{ {'k': 1|json}|json }}
  - name: json refuses bytes
    template: |
      {{ 'a'|to_bytes|json }}
  - name: json refuses a generator
    template: |
      {{ [1]|map('string')|json }}
  - name: json refuses to sort mixed keys
    template: |
      {{ {1: 1, 'a': 2}|json }}
  - name: json refuses a view
    template: |
      {{ {'a': 1}.keys()|json }}
  - name: serializers pass on what is undefined
    template: |
      {{ nothing|json|default('j') }}
      {{ [nothing]|yaml|default('y') }}
      {{ {'a': [nothing]}|tojson|default('t') }}
      {{ nothing|load_yaml is defined }}
      {{ nothing|zip([1])|default('z') }}
  - name: an undefined value in json is an error
    template: |
      {{ {'a': nothing}|json }}
  - name: tojson keeps order and escapes
    template: |
      {{ {'b': "<a href='x'>&", 'a': 'é😀'}|tojson }}
      {{ [1|tojson] }}
      {{ odict([('b', 1), ('a', 2)])|tojson }}
  - name: tojson with options
    template: |
      {{ {'b': 1, 'a': ['é']}|tojson(2) }}
      {{ {'b': 1, 'a': 'é'}|tojson(sort_keys=true, ensure_ascii=false) }}
      {{ {'a': [1, 2]}|tojson(separators=(',', ':')) }}
  - name: yaml flows and sorts
    template: |
      {{ {'b': [1, 2.0, none, true], 'a': 'text', 'c': {'z': (), 'y': {}}}|yaml }}
  - name: yaml in blocks
    template: |
      {{ {'b': [1, [2, 3], {'k': [4]}], 'a': {'x': none}, 'e': []}|yaml(false) }}
      {{ [[1], {'a': {'b': 1}}]|yaml(flow_style=none) }}
  - name: yaml of scalars
    template: |
      {{ 'a'|yaml }}
      {{ ''|yaml }}
      {{ none|yaml }}
      {{ 1e20|yaml }}
      {{ 'a b'|yaml(false) }}
      {{ -0.5|yaml }}
      {{ 'inf'|float|yaml }}
      {{ 'end\n'|yaml }}
      {{ '...'|yaml }}
  - name: yaml quotes what would change type
    template: |
      {{ ['yes', 'No', 'on', 'y', '1', '0644', '1.5', '1e3', 'null', '~', '22:22', '2020-01-02', '0x1f', '=', '<<']|yaml }}
  - name: yaml quotes syntax
    template: |
      {% set texts = ['a: b', 'a #b', '- a', '*a', 'a,b', 'a:b', ' a', 'a ', "it's", '"', '%', '[', '-a'] %}{{ texts|yaml }}
      {{ texts|yaml(false) }}
  - name: yaml escapes
    template: |
      {{ ['é', '😀', 'a\tb', '\x00', 'a\nb', 'a \nb', '\xa0', '\u2028']|yaml(false) }}
  - name: yaml folds long lines
    template: |
      {{ range(60)|list|yaml }}
      {{ {'k': 'word ' * 40 ~ 'end'}|yaml(false) }}
      {{ ['tab\t ' * 30]|yaml }}
  - name: yaml with mixed and long keys
    template: |
      {{ {'b': 1, 2: 2, 'a': 3}|yaml }}
      {{ {2: 1, 1.5: 2, true: 3}|yaml }}
      {{ {'k' * 130: 1, (1, 2): 2}|yaml(false) }}
  - name: yaml anchors what is held twice
    template: |
      {% set a = [1] %}{% set d = {'z': a, 'b': a} %}{{ [d, d, a, (), ()]|yaml }}
      {{ [d, d, {'k': a}]|yaml(false) }}
      {{ {'x': a, 'y': a|list}|yaml }}
  - name: yaml of a list that holds itself
    template: |
      {% set a = [1] %}{% do a.append(a) %}{{ a|yaml }}
      {{ a|yaml(false) }}
      {{ a|string }}
  - name: yaml writes unknown objects as NULL
    template: |
      {{ [1|json, range(2), {'a': 1}.keys(), [1]|select]|yaml }}
      {{ 'a'|yaml|yaml }}
  - name: yaml of sets and bytes
    template: |
      {{ (2, 1)|unique|yaml }}
      {{ {'s': (2, 1)|unique, 'b': 'hi'|to_bytes}|yaml(false) }}
      {{ ['hi'|to_bytes]|yaml }}
  - name: yaml keeps the order of an ordered dict
    template: |
      {% set o = odict([('b', {'z': 1, 'y': 2}), ('a', 2)]) %}{{ o|yaml }} {{ o.copy()|yaml }} {{ dict(o)|yaml }} {{ o|json }}
  - name: yaml then indent
    template: |
      config:
        {{ {'b': [1, 2], 'a': {'c': 'x\ny'}}|yaml(false)|indent(2) }}
  - name: dict_to_sls_yaml_params
    template: |
      {{ {'name': 'x', 'mode': '0644', 'require': [{'pkg': 'a'}]}|dict_to_sls_yaml_params }}
      {{ {'b': 1, 'a': 2}|dict_to_sls_yaml_params(flow_style=true) }}
      {{ {}|dict_to_sls_yaml_params }}
  - name: yaml_dquote
    template: |
      {{ 'a"b\\c'|yaml_dquote }}
      {{ 'é😀\xa0\x7f\t\n\x1b\u2028'|yaml_dquote }}
      {{ 1|yaml_dquote }}
      {{ none|yaml_dquote }}
      {{ ['a']|yaml_dquote }}
      {{ ('x ' * 60)|yaml_dquote }}
  - name: yaml_squote
    template: |
      {{ "it's"|yaml_squote }}
      {{ 'a\nb\n\nc\n'|yaml_squote }}
      {{ '\né  x'|yaml_squote }}
      {{ 1.0|yaml_squote }}
      {{ ''|yaml_squote }}
  - name: yaml_encode
    template: |
      {{ 'a"é'|yaml_encode }}
      {{ none|yaml_encode }}
      {{ true|yaml_encode }}
      {{ 7|yaml_encode }}
      {{ 1e17|yaml_encode }}
      {{ 'yes'|yaml_encode }}
      {{ 'hi'|to_bytes|yaml_encode }}
  - name: yaml_encode refuses a list
    template: |
      {{ [1]|yaml_encode }}
  - name: load_yaml reads the dialect
    template: |
      {{ '[yes, No, y, 0644, 0o17, 0x1f, 1_000, 1.10, 1e3, 22:22, 2020-01-02, ~, None, 08, .inf]'|load_yaml }}
  - name: load_yaml makes plain dicts
    template: |
      {% set d = 'b: 1\na: !!binary aGk=\n1: [x]'|load_yaml %}{{ d }} {{ d|string }} {{ 'b: 1\na: 2'|load_yaml|yaml }} {{ ''|load_yaml }}
  - name: load_yaml copies what an alias names
    template: |
      {% set d = 'a: &x [1]\nb: *x\nc: &m {k: 1}\nd: {<<: *m, j: 2}'|load_yaml %}{% do d.a.append(2) %}{{ d }} {{ d|yaml }}
  - name: load_yaml refuses a repeated key
    template: |
      {{ 'a: 1\na: 2'|load_yaml }}
  - name: load_yaml refuses bad syntax
    template: |
      {{ 'a: [1'|load_yaml }}
  - name: load_json
    template: |
      {{ '{"b": [1, 2.50, null, true, 1e3], "a": "\\u00e9\\ud83d\\ude00", "b2": NaN}'|load_json }}
      {{ ' 1 '|load_json }}
      {{ '[1]'|to_bytes|load_json }}
      {{ {'a': 1}|json|load_json }}
  - name: load_json refuses bad syntax
    template: |
      {{ "{'a': 1}"|load_json }}
  - name: load_text
    template: |
      {{ 'a: 1'|load_text }}
      {{ [1]|load_text }}
  - name: load tags
    template: |
      {% load_yaml as y %}a: {{ 1 + 1 }}{% endload %}{% load_json as j %}{"b": [{{ y.a }}]}{% endload %}{% load_text as t %} x {% endload %}{{ y }}{{ j }}[{{ t }}]
  - name: import tags
    template: |
      {% import_yaml 'data.yaml' as y %}{% import_json 'data.json' as j %}{% import_text 'data.yaml' as t %}{{ y }} {{ j }} {{ y|yaml }}
      {{ t }}
  - name: load filters on an imported template
    template: |
      {% import 'data.yaml' as m %}{{ (m|load_yaml).port }} {{ m|load_text|length }}
  - name: python
    template: |
      {{ {'b': (1,), 'a': [none, 'é', (2, 3)]}|python }}
      {{ 'a'|python }}
      {{ [1|python] }}
      {{ odict([('b', 1), ('a', 2)])|python }}
  - name: python breaks long values
    template: |
      {{ {'k': range(30)|list, 'j': ('x' * 40, 'y' * 40), 'i': 'word ' * 30}|python }}
      {{ odict([('b', 'x' * 50), ('a', ['y' * 50])])|python }}
  - name: pprint
    template: |
      {{ {'b': (1, 2), 'a': 1}|pprint }}
      {{ [('x' * 50, {'z': 1, 'y': 2}), ('y' * 50,)]|pprint }}
  - name: xml
    template: |
      {{ {'a': {'x': 1, 'n': none, 'b': [{'c': '<&">'}, {'c': true}], 'd': {'e': {}}}}|xml }}
  - name: xml with text
    template: |
      {{ {'a': 'x < y'}|xml }}
      {{ {'a': {'b': ['one', 'two']}}|xml }}
      {{ {'a': {'b': [1.5]}}|xml }}
      {{ {'first': 1, 'last': ''}|xml }}
  - name: xml refuses a scalar
    template: |
      {{ 1|xml }}
  - name: json_query follows paths
    template: |
      {% set d = {'a': {'b': [{'n': 'x', 'v': 1}, {'n': 'y', 'v': 2}, {'n': 'z'}]}} %}
      {{ d|json_query('a.b[0].n') }}
      {{ d|json_query('a.b[-1]') }}
      {{ d|json_query('a.b[*].v') }}
      {{ d|json_query('a.c.d') }}
      {{ d|json_query('a.b[9]') }}
      {{ d|json_query('a.b[*].n | [1]') }}
  - name: json_query keeps the order of keys
    template: |
      {% set d = {'z': {'v': 1}, 'a': {'v': 2}} %}
      {{ d|json_query('*.v') }}
      {{ d|json_query('keys(@)') }}
      {{ d|json_query('values(@)') }}
      {{ d|json_query('{y: z.v, b: a}') }}
      {{ d|json_query('[z.v, q]') }}
      {{ d|json_query('merge(@, {m: `1`})') }}
  - name: json_query filters
    template: |
      {% set d = [{'n': 'a', 'v': 0}, {'n': 'b', 'v': 2.0}, {'n': 'c', 'v': true}, {'n': ''}] %}
      {{ d|json_query('[?v > `0`].n') }}
      {{ d|json_query("[?n == 'a' || n == 'c'].v") }}
      {{ d|json_query('[?v && n].n') }}
      {{ d|json_query('[?!n]') }}
      {{ d|json_query('[?v == `1`]') }}
      {{ d|json_query("[?n >= 'b'].n") }}
      {{ d|json_query('[?v != `2`].n') }}
  - name: json_query slices and flattens
    template: |
      {% set d = [0, [1, [2]], 3, 4, 5] %}
      {{ d|json_query('[]') }}
      {{ d|json_query('[][]') }}
      {{ d|json_query('[1:3]') }}
      {{ d|json_query('[::-2]') }}
      {{ d|json_query('[-2:]') }}
      {{ d|json_query('[9:1:-2]') }}
  - name: json_query functions of numbers
    template: |
      {{ [3, -1.5, 2]|json_query('[sum(@), avg(@), min(@), max(@), sort(@), abs([1]), ceil([1]), floor([1]), length(@), reverse(@)]') }}
      {{ []|json_query('[sum(@), max(@)]') }}
  - name: json_query functions of text
    template: |
      {{ ['b', '12']|json_query("[join('-', @), contains(@, 'b'), starts_with([1], '1'), ends_with([1], '1'), to_number([1]), to_number([0]), to_string(@), to_array([0]), type(@), not_null(x, [0])]") }}
  - name: json_query functions of expressions
    template: |
      {{ [{'k': 2}, {'k': 1}, {'k': 2, 'x': 1}]|json_query('[sort_by(@, &k), max_by(@, &k), min_by(@, &k), map(&x, @)]') }}
  - name: json_query refuses a wrong type
    template: |
      {{ 1|json_query('length(@)') }}
