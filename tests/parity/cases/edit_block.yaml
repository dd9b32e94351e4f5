normalise: [root]
cases:
  - name: a block is refilled and the old file is kept
    files:
      work/f: "top\n# BEGIN\nold\n# END\nbottom\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: "one\ntwo"
  - name: the usual markers, appended
    files:
      work/f: "top\n"
      work/g: "top"
      work/h: ""
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - content: new
          - append_if_not_found: True
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/g
          - content: new
          - append_if_not_found: True
          - backup: False
      c:
        file.blockreplace:
          - name: @ROOT@/work/h
          - content: new
          - append_if_not_found: True
          - backup: False
  - name: prepended
    files:
      work/f: "top\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: "new\n"
          - prepend_if_not_found: True
          - backup: .orig
  - name: before and after a match
    files:
      work/f: "a\nb\nb\nc\n"
      work/g: "a\nb\nb\nc\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: new
          - insert_before_match: ^b$
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/g
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: new
          - insert_after_match: ^b$
          - backup: False
  - name: the newline before the end marker
    files:
      work/f: "top\n# BEGIN\nold\n# END\nbottom\n"
      work/g: "top\n# BEGIN\nold\n# END\nbottom\n"
      work/h: "top\n# BEGIN\nold\n# END\nbottom\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: new
          - append_newline: False
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/g
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: "new\n"
          - append_newline: True
          - backup: False
      c:
        file.blockreplace:
          - name: @ROOT@/work/h
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - backup: False
  - name: windows line ends
    files:
      work/f: "top\r\n# BEGIN\r\nold\r\n# END\r\nbottom\r\n"
      work/g: "a\r\nb"
      work/h: "top\n# BEGIN\nold\n# END\nbottom\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: "one\ntwo"
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/g
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: one
          - append_if_not_found: True
          - backup: False
      c:
        file.blockreplace:
          - name: @ROOT@/work/h
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: "one\r\ntwo\r\n"
          - backup: False
  - name: markers within lines, and two blocks
    files:
      work/f: "  # BEGIN here\nold\n  x # END here\nmid\n# BEGIN\n# END"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: new
          - backup: False
  - name: markers that are missing or open
    files:
      work/f: "a\n"
      work/g: "# BEGIN\na\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: x
      b:
        file.blockreplace:
          - name: @ROOT@/work/g
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: x
      c:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - insert_after_match: z
      d:
        file.blockreplace:
          - name: @ROOT@/work/f
          - append_if_not_found: True
          - prepend_if_not_found: True
      e:
        file.blockreplace:
          - name: @ROOT@/work/none
      f:
        file.blockreplace:
          - name: none
  - name: templates as sources
    files:
      work/f: "top\n# BEGIN\nold\n# END\nbottom\n"
      work/g: "top\n# BEGIN\nold\n# END\nbottom\n"
      srv/salt/one: "one {{ a }} {{ b }}\n"
      srv/salt/two: "two {{ grains.id }}\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - source: salt://one
          - defaults: {a: 1, b: 2}
          - context: {b: 3}
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/g
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: "first\n"
          - sources: [salt://two, salt://two]
          - backup: False
  - name: sources that conflict
    files:
      work/f: "top\n# BEGIN\nold\n# END\nbottom\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - source: salt://a
          - sources: [salt://b]
      b:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - source_hash: a
          - source_hashes: [b]
  - name: changes are hidden, and the owner is kept
    files:
      work/f: "top\n# BEGIN\nold\n# END\nbottom\n"
    before:
      - chown daemon:bin work/f; chmod 640 work/f
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: secret
          - show_changes: False
  - name: byte order marks
    files:
      work/f: "﻿# BEGIN\né\n# END\n"
    before:
      - printf '\377\376a\0\r\0\n\0' > work/w
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: ü
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/w
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: ü
          - append_if_not_found: True
          - backup: False
    run:
      - od -An -c work/w
  - name: a binary file
    before:
      - mkdir -p work; printf '\0\377\0' > work/b
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/b
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - append_if_not_found: True
  - name: accumulated lines
    files:
      work/f: "top\n# BEGIN\nold\n# END\nbottom\n"
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - content: first
          - backup: False
      one:
        file.accumulated:
          - name: hosts
          - filename: @ROOT@/work/f
          - text: [web, db]
          - require_in: [file: a]
      two:
        file.accumulated:
          - name: hosts
          - filename: @ROOT@/work/f
          - text: web
          - require_in: [file: a]
      three:
        file.accumulated:
          - name: more
          - filename: @ROOT@/work/f
          - text: cache
          - watch_in: [file: a]
  - name: each block takes its own accumulators
    files:
      work/f: ""
    sls: |
      a:
        file.blockreplace:
          - name: @ROOT@/work/f
          - marker_start: '# BEGIN'
          - marker_end: '# END'
          - append_if_not_found: True
          - backup: False
      b:
        file.blockreplace:
          - name: @ROOT@/work/f
          - append_if_not_found: True
          - backup: False
      one:
        file.accumulated:
          - name: x
          - filename: @ROOT@/work/f
          - text: for a
          - require_in: [file: a]
      two:
        file.accumulated:
          - name: y
          - filename: @ROOT@/work/f
          - text: for b
          - require_in: [file: b]
  - name: accumulators in a template
    files:
      srv/salt/t: "{% for name, items in accumulator | dictsort %}{{ name }} {{ items | json }}\n{% endfor %}"
    sls: |
      a:
        file.managed:
          - name: @ROOT@/work/f
          - source: salt://t
          - template: jinja
          - makedirs: True
      one:
        file.accumulated:
          - name: x
          - filename: @ROOT@/work/f
          - text: [a, 1]
          - require_in: [file: a]
      two:
        file.accumulated:
          - name: x
          - filename: @ROOT@/work/f
          - text: {k: v}
          - require_in: [file: a]
      three:
        file.accumulated:
          - name: w
          - filename: @ROOT@/work/f
          - text: b
          - require_in: [file: a]
  - name: accumulators without text or a reader
    sls: |
      a:
        file.accumulated:
          - name: x
          - filename: /f
          - text: a
      b:
        file.accumulated:
          - name: y
          - filename: /f
          - text: null
