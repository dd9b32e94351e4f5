normalise: [root]
cases:
  - name: yaml
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {name: café, ports: [80, 443], on: '1.0', deep: {z: null, a: [{k: v}], e: {}}, text: "a\nb"}
  - name: json
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {name: café, ports: [80, 443], version: '1.0', deep: {z: null, a: [{k: v}], e: {}}, text: "a\nb"}
          - serializer: JSON
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: [1, a]
          - formatter: json
  - name: scalars and empty data
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: text
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {}
      c:
        file.serialize:
          - name: @ROOT@/work/h
          - dataset: []
          - serializer: json
      d:
        file.serialize:
          - name: @ROOT@/work/i
          - dataset: 0
  - name: options for yaml
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {z: [1, 2], a: {b: é, long: one two three four five six seven eight nine ten}}
          - serializer_opts: [explicit_start: True, explicit_end: True, indent: 4, width: 30]
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {z: [1, 2], a: {b: é, long: one two three four five six seven eight nine ten}}
          - serializer_opts: [default_flow_style: True, explicit_start: True, allow_unicode: True]
      c:
        file.serialize:
          - name: @ROOT@/work/h
          - dataset: {z: [1, 2], a: {b: é, long: one two three four five six seven eight nine ten}}
          - serializer_opts: [default_flow_style: null, sort_keys: False]
      d:
        file.serialize:
          - name: @ROOT@/work/i
          - dataset: text
          - serializer_opts: [explicit_start: True]
  - name: options for json
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {z: [1, 2], a: {b: é, long: one two three four five six seven eight nine ten}}
          - serializer: json
          - serializer_opts: [indent: 4, sort_keys: False, ensure_ascii: True]
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {z: [1, 2], a: {b: é, long: one two three four five six seven eight nine ten}}
          - serializer: json
          - serializer_opts: [indent: null, separators: [',', ':']]
  - name: an encoding
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {a: é}
          - encoding: utf-8
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {a: é}
          - encoding: latin-1
          - serializer: json
    run:
      - od -An -c work/g
  - name: an old file is replaced
    files:
      work/f: "a: 1\nb: 2\n"
      work/g: "a: 1\n"
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {a: 1, c: 3}
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {a: secret}
          - show_changes: False
  - name: owner, mode and folders
    files:
      work/f: "a: 1\n"
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/d/e/f
          - dataset: {a: 1}
          - makedirs: True
          - user: daemon
          - group: bin
          - mode: 640
      b:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {a: 1}
          - mode: '0600'
      c:
        file.serialize:
          - name: @ROOT@/work/no/f
          - dataset: {a: 1}
      d:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {a: 1}
          - create: False
  - name: merged yaml
    files:
      work/f: "# note\na: {x: 1, y: [1]}\nb: 2\nmode: 0644\n"
      work/g: "a:   1\nb: 2\n"
      work/h: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {a: {y: [2], z: 3}, c: 4}
          - merge_if_exists: True
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {a: 1}
          - merge_if_exists: True
      c:
        file.serialize:
          - name: @ROOT@/work/h
          - dataset: {a: 1}
          - merge_if_exists: True
      d:
        file.serialize:
          - name: @ROOT@/work/i
          - dataset: {a: 1}
          - merge_if_exists: True
  - name: merged json
    files:
      work/f: "{\"b\": {\"x\": 1}, \"a\": 1}"
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {a: 2, b: {y: null}}
          - serializer: json
          - merge_if_exists: True
  - name: data from the pillar
    files:
      work/keep: ""
    args: |-
        pillar='{app: {settings: {k: v}}}'
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset_pillar: app:settings
  - name: configparser
    files:
      work/g: "# note\n[DEFAULT]\nshared: 1\n[a]\nKey = v\n  more\n"
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {b: {Key: 1, text: "x\ny"}, DEFAULT: {d: True}, a: {}}
          - serializer: configparser
      b:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: {a: {new: x}, c: {k: v}}
          - serializer: configparser
          - merge_if_exists: True
  - name: msgpack
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: {a: [1, é]}
          - serializer: msgpack
    run:
      - od -An -tx1 work/f
  - name: arguments that conflict or are missing
    files:
      work/keep: ""
    sls: |
      a:
        file.serialize:
          - name: @ROOT@/work/f
      b:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: a
          - dataset_pillar: b
      c:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: a
          - serializer: json
          - formatter: yaml
      d:
        file.serialize:
          - name: @ROOT@/work/f
          - dataset: a
          - serializer: morse
      e:
        file.serialize:
          - name: @ROOT@/work/g
          - dataset: a
          - deserializer_opts: [strict: False]
