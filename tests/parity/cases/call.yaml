# salt-call's own flags, messages and exit codes.
cases:
  - name: ping
    run: salt-call --local test.ping
  - name: flags after the function, and shortened
    run: salt-call test.echo hello --loc --out json --out-ind 1
  - name: words after two dashes are arguments
    run: salt-call --local test.echo -- --out
  - name: masterless by configuration
    config: "file_client: local"
    run: salt-call test.ping
  - name: usage errors
    run:
      - salt-call --local --nonsense test.ping
      - salt-call --local test.echo -1
      - salt-call --local test.ping --out
      - salt-call --local test.ping --log
      - salt-call --local test.ping -l loud
      - salt-call --local test.ping --timeout soon
      - salt-call --local -g test.ping
      - salt-call --local -d test.ping test.echo
      - salt-call --local >/dev/null
  - name: an unknown function
    run: [salt-call --local nothing.here, salt-call --local test.nothing 2>&1 | tail -n1]
  - name: the start of a function's name lists what it could be
    run: ["salt-call --local test.ech --out=json >out", "grep -o '\"test[a-z.]*\":' out"]
  - name: a missing argument
    run: salt-call --local test.echo >/dev/null
  - name: an unknown keyword
    stderr: true
    run: salt-call --local test.echo hello volume=11
  - name: a function that fails
    stderr: true
    normalise: [root]
    run: salt-call --local cmd.run true cwd=@ROOT@/missing
  - name: the return code
    run:
      - salt-call --local test.retcode 7
      - salt-call --local test.retcode 7 --retcode-passthrough
      - salt-call --local cmd.run 'exit 3' --retcode-passthrough
  - name: a result that says it failed
    config: "grains: {verdict: {result: false}}"
    run: salt-call --local grains.get verdict
  - name: metadata
    normalise: [jid]
    run:
      - salt-call --local --metadata test.echo 1
      - "salt-call --local --metadata --set-metadata '{ticket: 7}' test.ping --out=json"
  - name: another id
    run: [salt-call --local --id=other config.get id, salt-call --local --id=other grains.get id]
  - name: another master
    run: salt-call --local --master=127.0.0.9 config.get master
  - name: file roots
    files: {one/a.txt: a, two/b.txt: b, srv/salt/c.txt: c}
    run: salt-call --local --file-root=one --file-root two cp.list_master
  - name: a glob for the file root
    files: {one/a.txt: a, two/b.txt: b}
    run: salt-call --local --file-root='t*' cp.list_master
  - name: another cache folder
    normalise: [root]
    run: salt-call --local --cachedir=@ROOT@/elsewhere config.get cachedir
  - name: grains
    config: "grains: {role: web}"
    run: ["salt-call --local -g >out", "head -n2 out; grep -A1 -E '^    (role|id):' out"]
  - name: skip grains
    run: [salt-call --local --skip-grains grains.items, salt-call --local --skip-grains -g]
  - name: documentation
    run: ["salt-call --local -d test.ech >out", "head -n1 out", "salt-call --local -d nothing"]
  - name: arguments from stdin
    run: printf 'test.echo\ntwo words\r\n--local\n--out=json\n' | salt-call --args-stdin
  - name: arguments left unparsed
    run:
      - salt-call --local --no-parse=text test.echo text=010 --out=json
      - SALT_NO_PARSE='other, text' salt-call --local test.echo text=true --out=json
  - name: output to a file
    files: {out: "earlier\n"}
    run:
      - salt-call --local test.ping --out-file=out --out-file-append; cat out
      - salt-call --local test.ping --out-file=out --out=json; cat out
  - name: colour
    run: [salt-call --local test.ping --force-color, salt-call --local test.ping --no-color]
  - name: the outputter from the configuration
    config: "output: yaml"
    run: [salt-call --local test.ping, salt-call --local test.ping --out=txt]
  - name: an unknown outputter
    run: salt-call --local test.ping --out=nonsense
  - name: a Saltfile
    files: {Saltfile: "salt-call: {local: true, output: json, output_indent: -1}\nsalt: {output: raw}"}
    run: [salt-call test.ping, salt-call test.ping --out=txt, salt-call --saltfile=missing test.ping]
  - name: flags that only matter with a master or a cache
    run: salt-call --local --no-return-event --refresh-grains-cache --timeout=5 test.ping
