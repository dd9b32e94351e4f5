normalise: [root]
cases:
  - name: appended lines
    files:
      work/f: "a\n"
      work/g: "a"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text: [a, b, 3]
      b:
        file.append:
          - name: @ROOT@/work/g
          - text: "b\nc\n"
  - name: spaces are ignored
    files:
      work/f: "  key   =  value \n\nx\ty\n"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text: ["key = value", "key=value", "x y", "value", "key = value\nx y"]
  - name: quoted text
    files:
      work/f: "echo \"a  b\" 'c  d'\nsay \"e  f\"\n"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text:
            - echo "a b" 'c d'
            - say "e f"
  - name: spaces are not ignored
    files:
      work/f: "key  =  value\nfoo123\n"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text: [key = value, 'foo\d+', value]
          - ignore_whitespace: False
  - name: blank lines
    files:
      work/f: "a\n"
      work/g: "a"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text: ["", "\n", "b\n\nc"]
      b:
        file.append:
          - name: @ROOT@/work/g
          - text: "\n"
  - name: appended to a new file
    files:
      work/keep: ""
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text: a
      b:
        file.append:
          - name: @ROOT@/work/d/e/f
          - text: a
          - makedirs: True
      c:
        file.append:
          - name: @ROOT@/work/no/f
          - text: a
      d:
        file.append:
          - name: f
          - text: a
  - name: appended templates
    files:
      work/f: "a\n"
      srv/salt/one: "one {{ x }}\n"
      srv/salt/two: "two\nthree"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - source: salt://one
          - context: {x: 1}
          - text: unused
      b:
        file.append:
          - name: @ROOT@/work/f
          - sources: [salt://one, salt://two]
          - defaults: {x: 2}
  - name: appended after windows line ends, unseen
    files:
      work/f: "a\r\nb\r\n"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
          - text: [b, c]
      b:
        file.append:
          - name: @ROOT@/work/f
          - text: secret
          - show_changes: False
  - name: appended through a link, keeping the owner
    files:
      work/f: "a\n"
    before:
      - ln -s f work/l; chown daemon work/f; chmod 600 work/f
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/l
          - text: é
  - name: no text at all
    files:
      work/f: "a\n"
    sls: |
      a:
        file.append:
          - name: @ROOT@/work/f
      b:
        file.append:
          - name: @ROOT@/work/f
          - text: []
  - name: prepended lines
    files:
      work/f: "a\nb"
      work/g: "a\r\n"
    sls: |
      a:
        file.prepend:
          - name: @ROOT@/work/f
          - text: [b, "x\ny", z]
      b:
        file.prepend:
          - name: @ROOT@/work/g
          - text: secret
          - show_changes: False
  - name: a header
    files:
      work/f: "a\n# head\n"
      work/g: "# head\na\n"
    sls: |
      a:
        file.prepend:
          - name: @ROOT@/work/f
          - text: '# head'
          - header: True
      b:
        file.prepend:
          - name: @ROOT@/work/g
          - text: '# head'
          - header: True
  - name: prepended to a new file
    files:
      work/keep: ""
    sls: |
      a:
        file.prepend:
          - name: @ROOT@/work/f
          - text: a
      b:
        file.prepend:
          - name: @ROOT@/work/d/f
          - text: a
          - makedirs: True
      c:
        file.prepend:
          - name: @ROOT@/work/no/f
          - text: a
  - name: a prepended template
    files:
      work/f: "a\n"
      srv/salt/one: "# {{ grains.id }}\n"
    before:
      - chown daemon work/f
    sls: |
      a:
        file.prepend:
          - name: @ROOT@/work/f
          - source: salt://one
          - makedirs: True
  - name: a source that is missing
    files:
      work/f: "a\n"
    run:
      - salt-call --local --out=json state.single file.append @ROOT@/work/f source=salt://none 2>/dev/null | grep -o -e 'Failed to load template file salt://none' -e '"result".*e' | sort -u
      - cat work/f
