normalise: [root]
cases:
  - name: a line is replaced and the old file is kept
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: ^PermitRootLogin .*
          - repl: PermitRootLogin no
  - name: groups by number and by name
    files:
      work/f: "a=1\nb=2\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: '^(?P<key>\w)=(\d)$'
          - repl: '\g<key> = \2\g<2>0\t\.$1'
          - backup: False
  - name: count
    files:
      work/f: "x x x x x\n"
      work/g: "x x\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: x
          - repl: y
          - count: 2
          - backup: .old
      b:
        file.replace:
          - name: @ROOT@/work/g
          - pattern: x
          - repl: y
          - count: -1
  - name: flags by name, list and number
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
      work/g: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
      work/h: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
      work/i: "a\nb\nc\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: 'PORT \d+'
          - repl: Listen
          - flags: ignorecase
          - backup: False
      b:
        file.replace:
          - name: @ROOT@/work/g
          - pattern: '^PORT \d+$'
          - repl: Listen
          - flags: [I, MULTILINE]
          - backup: False
      c:
        file.replace:
          - name: @ROOT@/work/h
          - pattern: '^p o r t  # comment'
          - repl: Listen
          - flags: 74
          - backup: False
      d:
        file.replace:
          - name: @ROOT@/work/i
          - pattern: a.*b
          - repl: z
          - flags: DOTALL
          - backup: False
  - name: without the multiline flag anchors hold for the whole file
    files:
      work/f: "a\na\na\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: ^a|a$
          - repl: b
          - flags: 0
  - name: empty matches
    files:
      work/f: "abxd\n"
      work/g: "one\n\ntwo"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: x*
          - repl: '-'
          - backup: False
      b:
        file.replace:
          - name: @ROOT@/work/g
          - pattern: .*
          - repl: z
          - backup: False
  - name: appended if not found
    files:
      work/f: "a=1\n"
      work/g: "a=1"
      work/h: ""
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: ^b=.*
          - repl: b=2
          - append_if_not_found: True
      b:
        file.replace:
          - name: @ROOT@/work/g
          - pattern: ^b=.*
          - repl: b=2
          - append_if_not_found: True
      c:
        file.replace:
          - name: @ROOT@/work/h
          - pattern: ^b=.*
          - repl: b=2
          - append_if_not_found: True
  - name: prepended if not found
    files:
      work/f: "a=1\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: ^b=.*
          - repl: b=2
          - prepend_if_not_found: True
  - name: other content if not found
    files:
      work/f: "a=1\n"
      work/g: "a=1\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: ^(b)=0
          - repl: \1=2
          - append_if_not_found: True
          - not_found_content: "# b\nb=2"
      b:
        file.replace:
          - name: @ROOT@/work/g
          - pattern: nothing
          - repl: x
          - not_found_content: unused
  - name: windows line ends
    files:
      work/f: "a=1\r\nb=2\r\n"
      work/g: "a=1\r\nb=2\r\n"
      work/h: "a\rb\r"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: ^a=.*
          - repl: a=9
          - backup: False
      b:
        file.replace:
          - name: @ROOT@/work/g
          - pattern: ^b=1
          - repl: b=2
          - append_if_not_found: True
      c:
        file.replace:
          - name: @ROOT@/work/h
          - pattern: b
          - repl: c
          - backup: False
  - name: literal backslashes
    files:
      work/f: "user=nobody\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: nobody
          - repl: DOMAIN\user\1
          - backslash_literal: True
  - name: a number and nothing as the replacement
    files:
      work/f: "a=x\nb=y\nc\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: x
          - repl: 1.5
          - backup: False
      b:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: 'b=y\n'
          - repl: ''
          - backup: False
      c:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: c
          - repl: True
          - backup: False
  - name: changes are hidden
    files:
      work/f: "secret=1\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: =1
          - repl: =2
          - show_changes: False
  - name: a missing file and a relative path
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/none
          - pattern: a
          - repl: b
      b:
        file.replace:
          - name: @ROOT@/work/none
          - pattern: a
          - repl: b
          - ignore_if_missing: True
      c:
        file.replace:
          - name: etc/none
          - pattern: a
          - repl: b
          - ignore_if_missing: True
  - name: patterns see bytes
    files:
      work/f: "café Été\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: 'caf\w* '
          - repl: no
          - backup: False
      b:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: caf..
          - repl: thé
          - backup: False
      c:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: été
          - repl: x
          - flags: I
  - name: an encoding
    files:
      work/f: "café\n"
    before:
      - printf 'caf\351\n' > work/l
      - printf '\377\376a\0\n\0' > work/w
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: 'caf\w'
          - repl: thé
          - encoding: utf-8
          - backup: False
      b:
        file.replace:
          - name: @ROOT@/work/l
          - pattern: é
          - repl: è
          - encoding: latin-1
          - backup: False
      c:
        file.replace:
          - name: @ROOT@/work/w
          - pattern: ^b
          - repl: c
          - encoding: utf-16
          - append_if_not_found: True
          - backup: False
    run:
      - od -An -c work/l work/w
  - name: mode, owner and hard links are kept
    files:
      work/f: "a\n"
    before:
      - chown daemon:bin work/f; chmod 2751 work/f; ln work/f work/g
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: a
          - repl: b
          - backup: False
  - name: through a symbolic link
    files:
      work/d/f: "a\n"
    before:
      - ln -s d/f work/l
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/l
          - pattern: a
          - repl: b
  - name: lookarounds and a buffer size
    files:
      work/f: "foo bar\nfoo baz\n"
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: '(?<=foo )ba(?!r)(.)\b'
          - repl: 'qu\1'
          - bufsize: file
  - name: several hunks
    before:
      - mkdir -p work; seq 40 > work/f
    sls: |
      a:
        file.replace:
          - name: @ROOT@/work/f
          - pattern: '^(3|10|30)$'
          - repl: 'x\1'
          - backup: False
  - name: what cannot be done
    files:
      work/f: "a\n"
    before:
      - printf 'a\0b' > work/b
    run:
      - salt-call --local --out=json state.single file.replace @ROOT@/work/b pattern=a repl=b 2>/dev/null | grep -o -e 'Cannot perform string replacements on a binary file' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.replace @ROOT@/work/f pattern=a repl=b flags=SOMETIMES 2>/dev/null | grep -o -e 'Invalid re flag given. SOMETIMES' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.replace @ROOT@/work/f pattern=a repl=b append_if_not_found=True prepend_if_not_found=True 2>/dev/null | grep -o -e 'Only one of append and prepend_if_not_found is permitted' -e '"result".*e' | sort -u
      - salt-call --local --out=json state.single file.replace @ROOT@/work/f pattern=a 'repl=\3' 2>/dev/null | grep -o -e 'invalid group reference 3' -e '"result".*e' | sort -u
      - cat work/f
