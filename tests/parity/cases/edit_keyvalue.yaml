normalise: [root]
cases:
  - name: one value
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
          - value: one
      b:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: ab
          - value: 4
      c:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: c
          - value: x
  - name: several values of other types
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key_values: {a: 2, ab: True, z: 1.5}
  - name: uncommented
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n"
      work/g: "  a=1\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: b
          - value: '2'
          - uncomment: '# '
      b:
        file.keyvalue:
          - name: @ROOT@/work/g
          - key: a
          - value: '1'
  - name: repeated keys
    files:
      work/f: "a=1\na=2\n#a=3\na=4\n"
      work/g: "a=1\na=2\n#a=3\na=4\n"
      work/h: "a=1\na=2\n#a=3\na=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
          - value: '1'
          - uncomment: '#'
      b:
        file.keyvalue:
          - name: @ROOT@/work/g
          - key: a
          - value: x
          - count: 2
      c:
        file.keyvalue:
          - name: @ROOT@/work/h
          - key: a
          - value: x
          - count: -1
          - uncomment: '#'
  - name: appended and prepended
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n"
      work/g: "a=1\n#b=2\nc = 3\nab=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key_values: {x: '1', a: '9', z: '2'}
          - append_if_not_found: True
      b:
        file.keyvalue:
          - name: @ROOT@/work/g
          - key_values: {x: '1', a: '9', z: '2'}
          - prepend_if_not_found: True
  - name: case and a separator
    files:
      work/f: "PermitRootLogin Yes\nUseDNS No\r\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key_values: {permitrootlogin: 'yes', usedns: 'yes'}
          - separator: ' '
          - key_ignore_case: True
          - value_ignore_case: True
  - name: pruned
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n\nd=5\n"
      work/g: "a=1\n#b=2\nc = 3\nab=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key_values: {a: '2'}
          - prune: True
      b:
        file.keyvalue:
          - name: @ROOT@/work/g
          - key_values: {a: '1'}
          - prune: True
  - name: a missing file
    files:
      work/keep: ""
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
          - value: b
      b:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
          - value: b
          - ignore_if_missing: True
      c:
        file.keyvalue:
          - name: @ROOT@/work/g
          - key: a
          - value: b
          - create_if_missing: True
  - name: changes are hidden
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
          - value: secret
          - show_changes: False
  - name: keys that are missing or given twice
    files:
      work/f: "a=1\n#b=2\nc = 3\nab=4\n"
    sls: |
      a:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
      b:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key_values: [a]
      c:
        file.keyvalue:
          - name: @ROOT@/work/f
          - key: a
          - value: b
          - key_values: {c: d}
