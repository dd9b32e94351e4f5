# The outputters, on one value with every type and on values that they treat oddly.
config: "file_client: local"
files:
  mixed: |-
    {text: "one\ntwo", é: "日本 😀", list: [1, 1.5, null, "a\nb", [true, []], {k: v}], none: {}, quote: "it's: 0644"}
  long: |-
    [the quick brown fox jumps over the lazy dog and then goes back to jump over it once again, {b: "x\ty", a: "no"}]
cases:
  - name: nested
    run: salt-call test.echo "$(cat mixed)"
  - name: nested in colour
    run: salt-call test.echo "$(cat mixed)" --force-color
  - name: nested is red after a failure
    run: salt-call test.retcode 3 --force-color
  - name: nested sorts numbers as text only among other keys
    run: "salt-call test.echo '[{10: a, 9: b}, {10: a, 9: b, c: d}]'"
  - name: nested drops empty text and trailing spaces
    run: salt-call test.echo '["", "a  ", "b  "]'
  - name: nested disarms an escape
    run: salt-call test.echo '"\e[31mred"'
  - name: nested keeps an escape without strip_colors
    config: "strip_colors: false"
    run: salt-call test.echo '"\e[31mred\e[0m"'
  - name: json
    run: salt-call test.echo "$(cat mixed)" --out=json --force-color
  - name: json with an indent
    run:
      - salt-call test.echo "$(cat long)" --out=json --out-indent=-1
      - salt-call test.echo "$(cat long)" --out=json --out-indent=0
  - name: json with keys that are not text
    run: "salt-call test.echo '{1: a, 2.5: b, no: c, null: d}' --out=json"
  - name: yaml
    run: salt-call test.echo "$(cat mixed)" --out=yaml
  - name: yaml with an indent, folded
    run:
      - salt-call test.echo "$(cat long)" --out=yaml --out-indent=4
      - salt-call test.echo "$(cat long)" --out=yaml --out-indent=-1
  - name: txt
    run:
      - salt-call test.echo "$(cat mixed)" --out=txt
      - salt-call test.echo '"one\r\ntwo\n"' --out=text
  - name: raw
    run: salt-call test.echo "$(cat mixed)" --out=raw
  - name: pprint
    run:
      - salt-call test.echo "$(cat mixed)" --out=pprint
      - salt-call test.echo "$(cat long)" --out=pprint --out-indent=4
  - name: no_return
    run: salt-call test.echo "$(cat mixed)" --out=no_return --force-color
  - name: key
    run: salt-call test.echo '[b, a]' --out=key --force-color
  - name: bytes
    run:
      - salt-call test.echo '[!!binary /wA=, !!binary YQ==]'
      - salt-call test.echo '[!!binary /wA=]' --out=json
      - salt-call test.echo '[!!binary /wA=]' --out=yaml
