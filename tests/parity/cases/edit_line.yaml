normalise: [root]
cases:
  - name: replaced, with and without indentation
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/g: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: replace
          - match: be.a
          - content: delta
      b:
        file.line:
          - name: @ROOT@/work/g
          - mode: Replace
          - match: beta
          - content: delta
          - indent: False
  - name: only the first match is replaced
    files:
      work/f: "a=1\na=2\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: replace
          - match: ^a=
          - content: b=3
  - name: deleted with its twins
    files:
      work/f: "x 1\ny\nx 2\nx 1\n"
      work/g: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: delete
          - match: ^x
      b:
        file.line:
          - name: @ROOT@/work/g
          - mode: delete
          - content: gamma
  - name: a pattern is also plain text
    files:
      work/f: "a+b\nc\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: replace
          - match: a+b
          - content: sum
  - name: nothing matches
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/e: ""
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: replace
          - match: zeta
          - content: x
      b:
        file.line:
          - name: @ROOT@/work/f
          - mode: delete
      c:
        file.line:
          - name: @ROOT@/work/e
          - mode: delete
          - match: a
      d:
        file.line:
          - name: @ROOT@/work/e
          - mode: replace
          - content: a
  - name: inserted at the start
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/e: ""
      work/w: "a\r\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: insert
          - location: start
          - content: 'new '
      b:
        file.line:
          - name: @ROOT@/work/e
          - mode: insert
          - location: start
          - content: 'new '
      c:
        file.line:
          - name: @ROOT@/work/w
          - mode: insert
          - location: start
          - content: 'new '
  - name: inserted at the end
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/e: ""
      work/n: "a\n  b"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: insert
          - location: end
          - content: new
      b:
        file.line:
          - name: @ROOT@/work/e
          - mode: insert
          - location: end
          - content: new
      c:
        file.line:
          - name: @ROOT@/work/n
          - mode: insert
          - location: end
          - content: new
  - name: inserted before and after
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/g: "alpha\n  beta\ngamma\n"
      work/h: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: insert
          - after: alpha
          - content: new
      b:
        file.line:
          - name: @ROOT@/work/g
          - mode: insert
          - before: alpha
          - content: new
      c:
        file.line:
          - name: @ROOT@/work/h
          - mode: insert
          - after: alpha
          - before: gamma
          - content: new
  - name: ensured before and after
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/g: "alpha\n  beta\ngamma\n"
      work/h: "a\nb"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: ensure
          - after: gamma
          - content: new
      b:
        file.line:
          - name: @ROOT@/work/g
          - mode: ensure
          - before: alpha
          - content: new
      c:
        file.line:
          - name: @ROOT@/work/h
          - mode: ensure
          - after: b
          - content: new
  - name: ensured between two lines
    files:
      work/f: "alpha\n  beta\ngamma\n"
      work/g: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: ensure
          - after: alpha
          - before: gamma
          - content: new
      b:
        file.line:
          - name: @ROOT@/work/g
          - mode: ensure
          - after: beta
          - before: gamma
          - content: new
  - name: windows line ends
    files:
      work/f: "a\r\nb\r\nc\r\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: ensure
          - after: a
          - content: new
      b:
        file.line:
          - name: @ROOT@/work/f
          - mode: replace
          - match: ^c
          - content: d
  - name: a file is created with an owner and a mode
    files:
      work/f: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/n
          - mode: insert
          - location: start
          - content: new
          - create: True
          - user: daemon
          - group: bin
          - file_mode: 640
      b:
        file.line:
          - name: @ROOT@/work/f
          - mode: delete
          - match: zeta
          - file_mode: '0600'
      c:
        file.line:
          - name: @ROOT@/work/no/n
          - mode: delete
          - create: True
  - name: changes are hidden
    files:
      work/f: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - mode: delete
          - match: beta
          - show_changes: False
  - name: arguments that are missing
    files:
      work/f: "alpha\n  beta\ngamma\n"
    sls: |
      a:
        file.line:
          - name: @ROOT@/work/f
          - content: x
      b:
        file.line:
          - name: @ROOT@/work/f
          - mode: replace
      c:
        file.line:
          - name: @ROOT@/work/none
          - mode: delete
          - quiet: True
      d:
        file.line:
          - name: none
          - mode: delete
  - name: a backup has the time in its name
    files:
      work/f: "alpha\n  beta\ngamma\n"
    run:
      - salt-call --local state.single file.line @ROOT@/work/f mode=delete match=beta backup=True > /dev/null
      - ls work | tr 0-9 N; cat work/f.*
  - name: conditions that cannot be met
    files:
      work/f: "alpha\n  beta\ngamma\ndelta\n"
    run:
      - salt-call --local --out=json state.single file.line @ROOT@/work/f content=x mode=ensure after=a 2>/dev/null | grep -o -e 'Found more than expected occurrences in ."after' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.line @ROOT@/work/f content=x mode=ensure after=alpha before=delta 2>/dev/null | grep -o -e 'Found more than one line between boundaries' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.line @ROOT@/work/f content=x mode=ensure after=zeta 2>/dev/null | grep -o -e 'Wrong conditions' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.line @ROOT@/work/f content=x mode=insert before=zeta 2>/dev/null | grep -o -e 'Neither before or after was found in file' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.line @ROOT@/work/f content=x mode=insert 2>/dev/null | grep -o -e 'On insert either' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.line @ROOT@/work/f content=x mode=swap 2>/dev/null | grep -o -e 'Unknown mode' -e '"result".*e' | sort -u
