normalise: [root]
cases:
  - name: commented, and the old file is kept
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
    sls: |
      a:
        file.comment:
          - name: @ROOT@/work/f
          - regex: ^PermitRootLogin
  - name: every matching line, with another mark
    files:
      work/f: "a=1\nb=2\na=3"
    sls: |
      a:
        file.comment:
          - name: @ROOT@/work/f
          - regex: ^a=\d$
          - char: ; 
          - backup: False
      b:
        file.comment:
          - name: @ROOT@/work/f
          - regex: b
          - char: '// '
          - backup: .old
  - name: commented already, or not there
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
    sls: |
      a:
        file.comment:
          - name: @ROOT@/work/f
          - regex: ^Banner
      b:
        file.comment:
          - name: @ROOT@/work/f
          - regex: ^Nothing$
      c:
        file.comment:
          - name: @ROOT@/work/f
          - regex: Nothing
          - ignore_missing: True
      d:
        file.comment:
          - name: @ROOT@/work/none
          - regex: a
  - name: an indented line
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
      work/g: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
    sls: |
      a:
        file.comment:
          - name: @ROOT@/work/f
          - regex: ^UseDNS
          - backup: False
      b:
        file.comment:
          - name: @ROOT@/work/g
          - regex: ^\s*UseDNS
          - backup: False
  - name: alternatives and windows line ends
    files:
      work/f: "a\r\nb\r\nc\r\n"
    before:
      - chown daemon work/f; chmod 600 work/f
    sls: |
      a:
        file.comment:
          - name: @ROOT@/work/f
          - regex: ^(a|c)
          - backup: False
  - name: uncommented, and the old file is kept
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
    sls: |
      a:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: Banner
  - name: spaces after the mark stay
    files:
      work/f: "# a=1\n## b=2\n;c=3\n"
    sls: |
      a:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: ^a=1$
          - backup: False
      b:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: c=
          - char: ;
          - backup: False
  - name: uncommented already, or not there
    files:
      work/f: "# settings\nPort 22\nPermitRootLogin yes\n  UseDNS yes\n#Banner none\nport 2222\n"
    sls: |
      a:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: ^UseDNS
      b:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: ^Nothing
      c:
        file.uncomment:
          - name: f
          - regex: a
  - name: a mark that does not start its line
    files:
      work/f: "  #a=1\nb # c\n"
    sls: |
      a:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: a=1
      b:
        file.uncomment:
          - name: @ROOT@/work/f
          - regex: c
