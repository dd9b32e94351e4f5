# The gpg renderer, and pillars that are decrypted once they are compiled.
files:
  srv/pillar/top.sls: "base: {'*': [a]}"
  # Makes a key, and puts a message in place of each `SECRET(text)` in the files.
  seal: |
    home=$1; shift
    mkdir -m 700 "$home"
    gpg() { command gpg --homedir "$home" --batch --quiet "$@"; }
    gpg --passphrase '' --quick-generate-key salt future-default
    for file; do
      while text=$(grep -o -m1 'SECRET([^)]*)' "$file" | head -1); [ -n "$text" ]; do
        text=${text#SECRET(}
        message=$(printf "${text%)}" | gpg --armor --encrypt --recipient salt | sed 's/$/\\\\n/' | tr -d '\n')
        sed -i "0,/SECRET([^)]*)/s##${message%\\\\n}#" "$file"
      done
    done
cases:
  - name: a pipe that ends in gpg
    files:
      srv/pillar/a.sls: |
        #!jinja|yaml|gpg
        lines: "SECRET(one\ntwo\n\n)\n"
        written_out: 'SECRET(plain)'
        nested: {list: [1, "user:SECRET(a)/SECRET(b)", null], id: {{ grains.id }}}
        untouched: "text\n"
    before: sh seal etc/salt/gpgkeys srv/pillar/a.sls
    run: salt-call --local --out=json pillar.items unmask=True
  - name: gpg before yaml, and another folder of keys
    config: "gpg_keydir: '@ROOT@/keys'"
    files:
      srv/pillar/a.sls: "#!gpg|yaml\nSECRET(a: [1, 2]\\nb: 3)\n"
      message: "SECRET(hello\\n)\n"
    before: sh seal keys srv/pillar/a.sls message
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
      - salt-call --local --out=json slsutil.renderer @ROOT@/message default_renderer=gpg
  - name: a state file
    files:
      srv/pillar/a.sls: ""
      srv/salt/s.sls: "#!yaml|gpg\nshow: {test.show_notification: [text: 'SECRET(hidden)']}"
    before: sh seal etc/salt/gpgkeys srv/salt/s.sls
    run: salt-call --local --out=json state.show_sls s | grep text
  - name: decrypt_pillar
    config: |
      decrypt_pillar: ['a|b', {c: gpg}, absent]
      decrypt_pillar_delimiter: '|'
    files:
      srv/pillar/a.sls: "{a: {b: ['SECRET(b)'], other: 'SECRET(other)'}, c: 'SECRET(c)'}"
    before: sh seal etc/salt/gpgkeys srv/pillar/a.sls
    run:
      - salt-call --local --out=json --out-indent=-1 pillar.item a:b c unmask=True
      - salt-call --local --out=txt pillar.get a:other unmask=True | cut -c -34
  - name: the external pillar
    config: "ext_pillar: [cmd_yaml: cat @ROOT@/more, gpg: {}]"
    files:
      srv/pillar/a.sls: "a: ['SECRET(a)']"
      more: "b: 'SECRET(b)'"
    before: sh seal etc/salt/gpgkeys srv/pillar/a.sls more
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: a message that need not be decrypted stays
    config: "gpg_decrypt_must_succeed: false"
    files:
      srv/pillar/a.sls: "#!yaml|gpg\na: '-----BEGIN PGP MESSAGE-----\\nbroken\\n-----END PGP MESSAGE-----'"
    before: sh seal etc/salt/gpgkeys
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
  - name: one that must be fails its file
    files:
      srv/pillar/a.sls: "#!yaml|gpg\na: 'SECRET(a)'"
    before: sh seal other srv/pillar/a.sls; sh seal etc/salt/gpgkeys
    run: salt-call --local --out=json --out-indent=-1 pillar.items unmask=True
