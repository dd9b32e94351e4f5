files:
  tree/empty: ""
  tree/sub/text: "text\n"
  tree/binary: "a\u0000b"
cases:
  - name: regex_search
    template: |
      {{ 'abcd'|regex_search('b(c)(x)?') }}
      {{ 'abcd'|regex_search('c.') }}
      {{ 'abcd'|regex_search('x') }}
      {{ 'ab'|regex_search('(?P<n>B)', ignorecase=true) }}
      {{ 'a\nb'|regex_search('^b', multiline=true) }}
      {{ 'a\nb'|regex_search('^b') }}
  - name: regex_match
    template: |
      {{ 'abcd'|regex_match('b') }}
      {{ 'abcd'|regex_match('(a)(.*)$') }}
      {{ 'Ab'|regex_match('a', true) }}
      {{ ''|regex_match('') }}
      {{ 'v1.22'|regex_match('v(\d+)\.(\d+)')|map('int')|list }}
  - name: regex_replace with groups
    template: |
      {{ 'a=1, b=2'|regex_replace('(\w)=(\d)', '\\2:\\1') }}
      {{ 'ab'|regex_replace('(?P<x>a)(z)?', '\\g<x>\\g<2>\\g<0>0$1') }}
      {{ 'a b'|regex_replace('\s', '\\n\\\\\\.\\101') }}
  - name: regex_replace with empty matches
    template: |
      {{ 'abc'|regex_replace('.*', 'x') }}
      {{ 'abxd'|regex_replace('x*', '-') }}
      {{ 'aé'|regex_replace('|a', '-') }}
      {{ 'a b'|regex_replace('\\b', '|') }}
      {{ 'a\n'|regex_replace('$', '!') }}
  - name: regex_replace with flags
    template: |
      {{ 'a\nA\n'|regex_replace('^a', '#', ignorecase=true, multiline=true) }}
      {{ 'a\nb'|regex_replace('(?s)a.b', 'x') }}
      {{ 'foo.bar'|regex_replace('(?<=\.)\w+', 'z') }}
  - name: regex_replace refuses a missing group
    template: |
      {{ 'a'|regex_replace('a', '\\1') }}
  - name: a bad pattern is an error
    template: |
      {{ 'a'|regex_search('(') }}
  - name: a pattern needs text
    template: |
      {{ 1|regex_replace('1', '2') }}
  - name: regex_escape
    template: |
      {{ 'a.b*c d-e_f/g#é\t[x]{1}~&:@'|regex_escape }}
  - name: the match test
    template: |
      {{ 'web1' is match('web\d') }}
      {{ 'xweb' is match('web') }}
      {{ 'WEB' is match('web', ignorecase=true) }}
      {{ ['a1', 'b', 'a2']|select('match', 'a')|list }}
      {{ [{'n': 'a'}, {'n': 'b'}]|rejectattr('n', 'match', 'a')|list }}
  - name: the equalto test
    template: |
      {{ 1 is equalto 1.0 }}
      {{ 'a' is equalto('b') }}
      {{ [{'n': 1}, {'n': 2}]|selectattr('n', 'equalto', 2)|list }}
  - name: the list test
    template: |
      {{ [] is list }}
      {{ () is list }}
      {{ 'a' is list }}
      {{ {} is list }}
      {{ nothing is list }}
      {{ range(1) is list }}
  - name: is_list and is_iter
    template: |
      {% for v in [[], (), {}, 'a', 1, none, range(1), 'a'|to_bytes] %}{{ v|is_list }} {{ v|is_iter }}, {% endfor %}
  - name: to_bool
    template: |
      {% for v in ['yes', 'TRUE', '1', 'on', 'y', '', 2, 0, -1, 1.0, none, true, [0], [], {'a': 1}, (1,)] %}{{ v|to_bool }} {% endfor %}{{ nothing|to_bool }}
  - name: skip
    template: |
      [{{ 'a'|skip }}{{ nothing|skip }}{% filter skip %}gone{% endfilter %}]
  - name: sequence
    template: |
      {{ 'a'|sequence }}
      {{ [1]|sequence }}
      {{ (1,)|sequence }}
      {{ {'a': 1}|sequence }}
      {{ none|sequence }}
      {{ range(2)|sequence }}
  - name: to_num and str_to_num
    template: |
      {{ ['5', ' -5 ', '5.0', '1e3', '1_0', '0x10', 'a', '', '007', 2.9, true]|map('to_num')|list }}
      {{ '5.5'|str_to_num }}
  - name: is_hex
    template: |
      {{ ['ff', '0xFF', '-1', 'g', '', 12, none, ' a ', 'f' * 64, '1_f']|map('is_hex')|list }}
  - name: quote
    template: |
      {% for v in ['a', '', 'a b', "it's", '$x', 'a=b,c:/d@e%+-.', 'é', none] %}{{ v|quote }} {% endfor %}
  - name: contains_whitespace
    template: |
      {{ ['a', 'a b', '\t', '', '\xa0']|map('contains_whitespace')|list }}
  - name: to_snake_case
    template: |
      {{ ['camelCase', 'HTTPServer', 'getHTTP', 'A', 'a_B', 'v2Beta', 'ÉtéChaud']|map('to_snake_case')|list }}
  - name: to_camelcase
    template: |
      {{ ['snake_case', 'a__b', '_x', 'UP_PER', '']|map('to_camelcase')|list }}
      {{ 'snAke_case'|to_camelcase(uppercamel=true) }}
  - name: to_bytes
    template: |
      {{ 'é'|to_bytes }}
      {{ 'é'|to_bytes('latin-1') }}
      {{ 'é'|to_bytes('ascii', 'replace') }}
      {{ 'é'|to_bytes(['ascii', 'utf-8']) }}
      {{ 'a'|to_bytes|to_bytes }}
      {{ ('é'|to_bytes).decode() }}
  - name: human_to_bytes
    template: |
      {{ ['1', '1K', '2 kb', '1.5GiB', '3M', '1T', '1Y', '5b', '5bb', '1x', 'K', '1.2.3K', 7, '-1K', '.5k']|map('human_to_bytes')|list }}
  - name: human_to_bytes with options
    template: |
      {{ '2'|human_to_bytes('M') }}
      {{ '1GB'|human_to_bytes(handle_metric=true) }}
      {{ '1GiB'|human_to_bytes(handle_metric=true) }}
      {{ '1G'|human_to_bytes(handle_metric=true) }}
  - name: path_join
    template: |
      {{ '/etc'|path_join('salt', 'minion') }}
      {{ '/a/'|path_join('/b/', '../c') }}
      {{ 'a'|path_join('../..') }}
      {{ ''|path_join('') }}
      {{ '/'|path_join('/..', 'x') }}
      {{ '//a//./b'|path_join }}
      {{ 'a'|path_join('b', use_posixpath=true) }}
  - name: check_whitelist_blacklist
    template: |
      {{ 'web1'|check_whitelist_blacklist }}
      {{ 'web1'|check_whitelist_blacklist(whitelist='web*') }}
      {{ 'web1'|check_whitelist_blacklist(['db', 'web\d']) }}
      {{ 'web1'|check_whitelist_blacklist(blacklist=['web']) }}
      {{ 'web1'|check_whitelist_blacklist('*', 'w.*') }}
      {{ 'a'|check_whitelist_blacklist(['('], []) }}
  - name: method_call
    template: |
      {{ 'a,b'|method_call('split', ',') }}
      {{ ['a.b.c']|map('method_call', 'split', '.', maxsplit=1)|list }}
      {{ 'a'|method_call('nothing') }}
      {{ {'k': 1}|method_call('k') }}
  - name: indent
    template: |
      {{ 'a\n\nb\n'|indent }}
      {{ 'a\n\nb'|indent(2, true) }}
      {{ 'a\n\nb'|indent(1, blank=true) }}
      {{ 'a\nb'|indent('> ', first=true) }}
  - name: base64
    template: |
      {{ 'héllo'|base64_encode }}
      {{ ''|base64_encode }}
      {{ ('x' * 80)|base64_encode }}
      {{ 'aMOpbGxv'|base64_decode }}
      {{ '/w=='|base64_decode }}
      {{ '/w=='|base64_decode|base64_encode }}
  - name: base64_decode skips noise
    template: |
      {{ 'aG\nk=\n'|base64_decode }}
      {{ 'a!G k='|base64_decode }}
      {{ 'aGk=aGk='|base64_decode }}
      {{ 'aGl='|base64_decode }}
      {{ 'aGkh===='|base64_decode }}
  - name: base64_decode needs its padding
    template: |
      {{ 'aGk'|base64_decode }}
  - name: digests
    template: |
      {{ 'é'|md5 }}
      {{ 'é'|sha1 }}
      {{ 'é'|sha256 }}
      {{ ''|to_bytes|sha512 }}
  - name: a digest needs text
    template: |
      {{ 1|md5 }}
  - name: hmac
    template: |
      {{ 'text'|hmac_compute('secret') }}
      {{ 'text'|hmac('secret', 'wrong') }}
      {{ 'text'|hmac('secret', 'L0Q2hVkpAOYZ8vOyNQw8ilc44ueia8miRNM5PDzWq9Y=') }}
  - name: uuid
    template: |
      {{ 'random'|uuid }}
      {{ ''|uuid }}
      {{ 'é'|to_bytes|uuid }}
  - name: random text has its form
    template: |
      {{ 7|random_str|length }}
      {{ 40|random_str is match('[A-Za-z0-9+/]{40}$') }}
      {{ 0|rand_str }}
      {{ 0|random_hash('sha256') }}
      {{ 999|random_hash|length }}
      {{ '00:16:3E'|gen_mac is match('00:16:3E(:[0-9A-F]{2}){3}$') }}
  - name: random_shuffle with a seed
    template: |
      {% for seed in ['web1', '', 'é', '42', '42'|to_bytes] %}{{ range(8)|list|random_shuffle(seed=seed) }}{% endfor %}
  - name: random_sample with a seed
    template: |
      {{ range(10)|random_sample(3, seed='a') }}
      {{ range(21)|random_sample(5, 'a') }}
      {{ range(22)|random_sample(5, 'a') }}
      {{ range(85)|random_sample(6, 'c') }}
      {{ range(86)|random_sample(6, 'c') }}
      {{ 'abcdef'|random_sample(2, grains.id) }}
      {{ (range(900)|random_shuffle('b'))[-5:] }}
  - name: a seed that is a number is an error
    template: |
      {{ [1]|random_shuffle(1) }}
  - name: random picks without a seed
    template: |
      {{ [3, 1, 2]|random_shuffle|sort }}
      {{ [1, 1]|random_sample(1) }}
      {{ []|random_shuffle }}
      {{ [5]|random }}
  - name: random_sample refuses too many
    template: |
      {{ [1]|random_sample(2) }}
  - name: strftime of dates
    template: |
      {{ '2002/12/25'|strftime }}
      {{ '2002-12-25'|date_format('%d.%m.%y') }}
      {{ '12/25/2002'|strftime }}
      {{ '25 December 2002'|strftime }}
      {{ 'Dec 5, 2002'|strftime }}
      {{ '20021225'|strftime }}
      {{ '5.1.2002'|strftime }}
      {{ '2002-1-5'|strftime }}
  - name: strftime of times
    template: |
      {% for t in ['2002-12-25 10:30', '2002-12-25 10:30:05.5', '2002-12-25T10:30:05+02:00', '2002-12-25T10:30:05Z', '@1040814000'] %}{{ t|strftime('%F %T %f') }}, {% endfor %}
  - name: strftime of seconds
    template: |
      {{ 1040814000|strftime('%s') }}
      {{ '1040814000'|strftime('%s') }}
      {{ 1040814000.25|strftime('%s %f') }}
      {{ '12'|strftime('%s') }}
  - name: strftime directives
    template: |
      {{ '2003-01-05 04:03:02'|strftime('%a %A %b %B|%c|%C %d %D %e %g %G %H %I %j %k %l %m %M %p %P|%r|%R %u %U %V %w %W|%x|%X|%z%Z|%-d %_m %^a %%%q %') }}
  - name: strftime of the present
    template: |
      {{ none|strftime('%Y')|length }}
      {{ 'yesterday'|strftime('%T') }}
      {{ '+2 days'|strftime > 'now'|strftime }}
      {{ '3 weeks ago'|strftime < 'today'|strftime }}
  - name: strftime refuses nonsense
    template: |
      {{ 'no date'|strftime }}
  - name: unique of a list
    template: |
      {{ [3, 1, 3, 1.0, true, 'a', 'A', [1], [1], {'k': 1}, {'k': 1}]|unique }}
      {{ {'b': 1, 'a': 2}|unique }}
      {{ {'b': 1}.keys()|unique }}
  - name: unique of anything hashable is a set
    template: |
      {{ (3, 1, 3)|unique }}
      {{ 'aaa'|unique }}
      {{ ()|unique }}
      {{ ['b', 'a', 'b']|map('upper')|unique|sort }}
      {{ (1, 2)|unique|length }}
      {{ 2 in (1, 2)|unique }}
      {{ (1, 2)|unique == (2, 1)|unique }}
  - name: a set of integers has Python's order
    template: |
      {{ (443, 80, 8080, 22)|unique|list }}
      {{ (8, 0, 16, -1, -2, 24, 1000000)|unique|list }}
      {{ range(0, 3000, 97)|unique|list }}
  - name: unique takes no arguments
    template: |
      {{ ['a']|unique(case_sensitive=true) }}
  - name: min and max
    template: |
      {{ [2, 1, 3]|min }}
      {{ [2, 1, 3]|max }}
      {{ ['a', 'B']|min }}
      {{ ['a', 'B']|max }}
      {{ [1.0, 1]|max }}
      {{ {'a': 9, 'b': 1}|max }}
      {{ [[1, 2], [1]]|min }}
  - name: min of nothing is an error
    template: |
      {{ []|min }}
  - name: avg
    template: |
      {{ [1, 2]|avg }}
      {{ [2, 2]|avg }}
      {{ [0.1, 0.2, true]|avg }}
      {{ 3|avg }}
      {{ '1.5'|avg }}
  - name: union
    template: |
      {{ [1, 2, 2]|union([3, 1]) }}
      {{ (3, 1)|union((2,)) }}
      {{ [{'a': 1}]|union([{'a': 1}, []]) }}
  - name: intersect
    template: |
      {{ [3, 1, 2, 1]|intersect([1, 3]) }}
      {{ (1, 2, 3)|intersect((3, 2)) }}
      {{ {'a': 1, 'b': 2}|intersect(['b']) }}
      {{ ['a', 'bc', 'x']|intersect('abc') }}
  - name: difference
    template: |
      {{ [3, 1, 2, 3]|difference([1]) }}
      {{ (1, 2, 3)|difference((2,)) }}
      {{ {'a': 1, 'b': 2}.keys()|difference({'a': 0}) }}
      {{ range(4)|difference([2]) }}
  - name: symmetric_difference
    template: |
      {{ [1, 2, 3]|symmetric_difference([4, 3, 1]) }}
      {{ (1, 2)|symmetric_difference((2, 3)) }}
      {{ []|symmetric_difference([]) }}
  - name: compare_lists
    template: |
      {{ [1, 2, 2]|compare_lists([3, 1, 3]) }}
      {{ [1]|compare_lists([1]) }}
      {{ []|compare_lists(new=['a']) }}
  - name: compare_dicts
    template: |
      {{ {'a': 1, 'b': 2, 'c': 3}|compare_dicts({'b': 2, 'c': [4], 'd': 5})|dictsort }}
      {{ {3: 1, 1: 1}|compare_dicts({2: 1}) }}
      {{ {}|compare_dicts({}) }}
  - name: exactly_n_true and exactly_one_true
    template: |
      {{ [1, 0, '']|exactly_one_true }}
      {{ [1, 'a']|exactly_one_true }}
      {{ []|exactly_one_true }}
      {{ [1, 0, 2]|exactly_n_true(2) }}
      {{ [0]|exactly_n_true(amount=0) }}
      {{ [1]|exactly_n_true }}
  - name: substring_in_list
    template: |
      {{ 'bc'|substring_in_list(['x', 'abcd']) }}
      {{ 'q'|substring_in_list(['x']) }}
      {{ 'a'|substring_in_list([['a']]) }}
  - name: sorted_ignorecase
    template: |
      {{ ['b', 'A', 'a', 'B', '_']|sorted_ignorecase }}
      {{ {'b': 1, 'A': 2}|sorted_ignorecase }}
  - name: flatten
    template: |
      {{ [1, [2, (3, [4])], 'ab', none, 'null', 'None', {'k': 1}, range(2)]|flatten }}
  - name: flatten by levels
    template: |
      {{ [1, [2, [3, [4]]]]|flatten(1) }}
      {{ [1, [2, none]]|flatten(levels=0) }}
      {{ [none, ['null']]|flatten(preserve_nulls=true) }}
  - name: zip
    template: |
      {{ [1, 2, 3]|zip('ab')|list }}
      {{ [1]|zip|list }}
      {{ dict(['a', 'b']|zip([1, 2])) }}
      {{ [1]|zip([2], [3], strict=true)|list }}
      {% set z = [1, 2]|zip([3, 4]) %}{% for a, b in z %}{{ a + b }}{% endfor %}{{ z|list }}
  - name: zip_longest
    template: |
      {{ [1, 2, 3]|zip_longest('a')|list }}
      {{ [1]|zip_longest([1, 2], [], fillvalue='-')|list }}
  - name: compress
    template: |
      {{ 'abcd'|compress([1, 0, 'x'])|list }}
  - name: product
    template: |
      {{ [1, 2]|product('ab')|list }}
      {{ [0, 1]|product(repeat=2)|list }}
      {{ [1]|product([])|list }}
      {{ [1]|product(repeat=0)|list }}
  - name: permutations
    template: |
      {{ [1, 2, 3]|permutations|list }}
      {{ 'abc'|permutations(2)|map('join')|list }}
      {{ [1]|permutations(r=2)|list }}
      {{ []|permutations|list }}
  - name: combinations
    template: |
      {{ 'abcd'|combinations(2)|map('join')|list }}
      {{ [1, 2]|combinations(3)|list }}
      {{ [1]|combinations(0)|list }}
  - name: combinations_with_replacement
    template: |
      {{ 'abc'|combinations_with_replacement(2)|map('join')|list }}
      {{ []|combinations_with_replacement(1)|list }}
  - name: traverse through dicts
    template: |
      {% set d = {'a': {'b': none, 80: 'http', true: 'on', 'x:y': 1}} %}
      {{ d|traverse('a:b', 'd') }}
      {{ d|traverse('a:80') }}
      {{ d|traverse('a:true') }}
      {{ d|traverse('a:b:c', 'd') }}
      {{ d|traverse('z') }}
      {{ d|traverse('a/x:y', delimiter='/') }}
      {{ d|traverse(['a', 80]) }}
      {{ 'a'|traverse('a', 0) }}
  - name: traverse through lists
    template: |
      {% set d = {'l': ['x', {'k': 1}, {0: 'zero'}]} %}
      {{ d|traverse('l:k') }}
      {{ d|traverse('l:0') }}
      {{ d|traverse('l:-3') }}
      {{ d|traverse('l:9', default=[]) }}
      {{ d.l|traverse(1) }}
      {{ d|traverse('l:q', 'none') }}
  - name: traverse returns the very value
    template: |
      {% set d = {'a': {'l': []}} %}{% do (d|traverse('a:l')).append(1) %}{{ d }}
  - name: set_dict_key_value
    template: |
      {% set d = {'a': 1} %}{{ d|set_dict_key_value('b:c:d', 2) }} {{ d|set_dict_key_value('a/x', 3, delimiter='/') }} {{ d|set_dict_key_value('b', 4) }} {{ d }}
  - name: set_dict_key_value makes ordered dicts
    template: |
      {{ {}|set_dict_key_value('k:z', 1, ordered_dict=true)|set_dict_key_value('k:a', 2)|yaml }}
  - name: update_dict_key_value
    template: |
      {{ {'a': {'b': {'x': 1}}}|update_dict_key_value('a:b', {'y': 2}) }}
      {{ {'a': none}|update_dict_key_value('a', [('k', 1)]) }}
  - name: append_dict_key_value
    template: |
      {{ {'a': [1]}|append_dict_key_value('a', [2]) }}
      {{ {}|append_dict_key_value('a:b', 1) }}
  - name: extend_dict_key_value
    template: |
      {{ {'a': [1]}|extend_dict_key_value('a', [2, 3]) }}
      {{ {}|extend_dict_key_value('a:b', 'xy') }}
  - name: append_dict_key_value refuses a scalar
    template: |
      {{ {'a': 1}|append_dict_key_value('a', 2) }}
  - name: to_entries
    template: |
      {{ {'b': 1, 'a': [2]}|to_entries }}
      {{ ['x', 'y']|to_entries }}
  - name: from_entries
    template: |
      {{ [{'key': 'a', 'value': 1}, {'Name': 'b', 'VALUE': 2}, {'key': '', 'name': 'c'}, {'key': 0, 'value': 3}]|from_entries }}
  - name: mysql_to_dict
    template: |
      {{ ['+--+--+', '| id | name | v |', '+--+--+', '| 1 | a b | 1.5 |', '', '| 2 | c | |']|mysql_to_dict('name') }}
  - name: json_encode_list and json_decode_list
    template: |
      {{ ['é', 1, ('a',), {'k': 'v'}]|json_encode_list }}
      {{ ('a', ('b',))|json_decode_list(preserve_tuples=true) }}
      {{ ['é', 'a']|json_encode_list('ascii', keep=true) }}
  - name: json_encode_dict and json_decode_dict
    template: |
      {{ {'a': 'é', 1: ['b'], 'c': {'d': none}}|json_encode_dict }}
      {{ {'a': 'é'}|json_decode_dict(encoding='latin-1') }}
  - name: is_ip and its kin
    template: |
      {% for a in ['10.0.0.1', '10.0.0.1/8', '::1', 'fe80::1%eth0', '10.0.0', '010.0.0.1', '1.1.1.1/33', '', 'a', 5, none] %}{{ a|is_ip }} {{ a|is_ipv4 }} {{ a|is_ipv6 }}, {% endfor %}
  - name: ipaddr of one
    template: |
      {{ ['10.0.0.1', '10.0.0.1/255.255.0.0', '2001:DB8:0:0::1/64', '::ffff:1.2.3.4', '1:0:0:2:0:0:0:3', 'fe80::1%eth0/64', 'a', 5]|map('ipaddr')|list }}
  - name: ipaddr ipv4 and ipv6 of several
    template: |
      {% set all = ['::1', '10.0.0.1', 'a', 'fe80::/10', '8.8.8.0/24', 1] %}
      {{ all|ipaddr }}
      {{ all|ipv4 }}
      {{ all|ipv6 }}
      {{ all|select|ipv4 }}
      {{ []|ipaddr }}
      {{ '::1'|ipv4 }}
  - name: options for IPv4
    template: |
      {% set all = ['0.0.0.0', '8.8.8.8', '10.1.1.1/8', '100.64.0.1', '127.0.0.2', '169.254.1.1', '172.31.0.1', '172.32.0.1', '192.0.2.1', '224.0.0.1', '240.0.0.1'] %}
      {% for o in ['private', 'public', 'global', 'lo', 'll', 'multicast', 'reserved', 'sl', 'unspecified', 'private, loopback', 'other'] %}{{ o }} {{ all|ipv4(options=o) }}
      {% endfor %}
  - name: options for IPv6
    template: |
      {% set all = ['::', '::1', '::1/64', '::ffff:8.8.8.8', '2001:db8::1', '2600::1', '4000::1', 'fc00::1', 'fe00::1', 'fe80::1', 'fec0::1', 'ff02::1'] %}
      {% for o in ['private', 'public', 'loopback', 'link-local', 'multicast', 'reserved', 'site-local', 'unspecified'] %}{{ o }} {{ all|ipv6(o) }} {{ '::1'|is_ip(o) }}
      {% endfor %}
  - name: ip_host
    template: |
      {{ '10.0.0.1'|ip_host }}
      {{ '10.0.0.1/24'|ip_host }}
      {{ ['::1', '10.0.0.1', 'a']|ip_host }}
      {{ ['::1', '10.0.0.1']|ip_host(version=6) }}
      {{ ['a']|ip_host }}
  - name: network_hosts
    template: |
      {{ '10.0.0.5/30'|network_hosts }}
      {{ ['10.0.0.0/31', '10.0.0.1', '2001:db8::/126', '2001:db8::/127', '::1']|network_hosts }}
      {{ 'a'|network_hosts }}
  - name: network_size
    template: |
      {{ '10.0.0.1/8'|network_size }}
      {{ ['2001:db8::/32', '10.0.0.1']|network_size }}
      {{ '10.0.0.0/8'|network_size('public') }}
  - name: filter_by_networks
    template: |
      {% set nets = ['10.0.0.0/8', '10.1.0.0/16', 'fe80::/10'] %}
      {{ ['10.1.0.1', '8.8.8.8', 'FE80::1']|filter_by_networks(nets) }}
      {{ {'eth0': ['10.0.0.1'], 'lo': ['::1']}|filter_by_networks(nets) }}
      {{ ['a']|filter_by_networks(none) }}
  - name: filter_by_networks refuses host bits
    template: |
      {{ ['10.0.0.1']|filter_by_networks(['10.0.0.1/8']) }}
  - name: ipwrap
    template: |
      {{ '2001:DB8::1'|ipwrap }}
      {{ '10.0.0.1'|ipwrap }}
      {{ 'host'|ipwrap }}
      {{ ('::1', '[::1]', 'a', 80)|ipwrap }}
      {{ none|ipwrap }}
  - name: mac_str_to_bytes
    template: |
      {{ '00:16:3e:41:42:FF'|mac_str_to_bytes }}
      {{ '00163e4142ff'|mac_str_to_bytes }}
      {{ '00-16-3e-41-42-43'|mac_str_to_bytes }}
  - name: dns_check
    template: |
      {{ '127.0.0.1'|dns_check(0) }}
      {{ '127.0.0.1'|dns_check(0, ipv6=false) }}
  - name: which
    template: |
      {{ 'sh'|which is match('/.*/sh$') }}
      {{ '/bin/sh'|which }}
      {{ 'no-such-program'|which }}
      {{ ''|which }}
  - name: get_uid
    template: |
      {{ 'root'|get_uid }}
      {{ 'no-such-user'|get_uid }}
      {{ none|get_uid is number }}
  - name: is_empty is_text_file and is_bin_file
    template: |
      {% for f in ['tree/empty', 'tree/sub/text', 'tree/binary', 'tree/none'] %}{% set p = '@ROOT@/' ~ f %}{{ p|is_empty }} {{ p|is_text_file }} {{ p|is_bin_file }}, {% endfor %}
      {{ '@ROOT@/tree/binary'|is_text_file(blocksize=1) }}
      {{ '@ROOT@/tree'|is_text_file }}
      {{ '@ROOT@/tree'|is_bin_file }}
  - name: list_files
    template: |
      {{ '@ROOT@/tree'|list_files|sort|map('replace', '@ROOT@', '')|list }}
      {{ '/no/such/folder'|list_files }}
  - name: file_hashsum
    template: |
      {{ '@ROOT@/tree/sub/text'|file_hashsum }}
      {{ '@ROOT@/tree/empty'|file_hashsum('md5') }}
      {{ '@ROOT@/tree/binary'|file_hashsum(form='sha384', chunk_size=1) }}
  - name: file_hashsum needs the file
    template: |
      {{ '/no/such/file'|file_hashsum }}
  - name: ifelse with nothing to choose
    template: |
      {{ ifelse('only') }}
      {{ ifelse([1]) }}
  - name: ifelse needs an odd number of arguments
    template: |
      {{ ifelse(true, 1) }}
  - name: raise
    template: |
      {{ raise('Stop here') }}
  - name: raise that is not reached
    template: |
      {{ raise('no') if false else 'fine' }}{% if false %}{{ raise('no') }}{% endif %}
