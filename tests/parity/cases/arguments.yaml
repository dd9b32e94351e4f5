# How words become arguments. JSON shows their types.
config: |
  file_client: local
  output: json
  output_indent: -1
cases:
  - name: integers
    run: salt-call test.arg_clean -- 1 +2 -3 0644 -0644 08 0x1F 0b11 0o7 1_000 22:22 22:60
  - name: floats
    run: salt-call test.arg_clean 1.10 1. .5 1e3 1.0e+3 1.0e+17 1:30.5 1.2.3
  - name: booleans and nulls
    run: salt-call test.arg_clean yes Off y tRue None none null '~'
  - name: dates and job ids
    run: salt-call test.arg_clean 2020-01-02 20240102030405000006 jid=20240102030405000006
  - name: lists and maps need their brackets
    run: "salt-call test.arg_clean -- '[a, 1]' '{a: [1], 2: b}' 'a: b' '- a' ' [1]'"
  - name: quotes and spaces
    run: salt-call test.arg_clean "'1'" '"a\tb"' ' a ' '' ' '
  - name: comments
    run: "salt-call test.arg_clean 'a # b' '#' '1 # one' 'a: b # c'"
  - name: punctuation
    run: salt-call test.arg_clean -- '|' '>' '!' '*' '&a' '@a' '%' = '<<' --- ...
  - name: what is not YAML stays text
    run: "salt-call test.arg_clean '[1' '{a: 1, a: 2}' '{{ a }}' '!b c' '!!binary YQ=='"
  - name: tabs and newlines keep a word as text
    run: salt-call test.arg_clean "$(printf '[1,\t2]')" "$(printf 'a=1\nb=2')"
  - name: keywords
    run: salt-call test.arg_clean a=1 b= 'c=[1]' d=e=f é.g-h=no a=2
  - name: what only looks like a keyword
    run: salt-call test.arg_clean a==b 1a=b =b 'a b=c'
  - name: a keyword is found even in YAML's quotes
    run: salt-call test.arg_clean "'a=1'"
  - name: a marked map holds keywords
    run: "salt-call test.arg_clean '{__kwarg__: true, a: 1}' '{__kwarg__: false, b: 2}'"
  - name: anchors, merges and tags
    run: "salt-call test.arg_clean '[&x {a: 1, b: 2}, {a: 3, <<: *x}]' '!!str 1' '[!!float 1]'"
