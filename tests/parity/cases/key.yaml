# salt-key, on a master's folders. No daemon runs.
setup: master
files:
  etc/salt/pki/master/minions/web1: &first |
    -----BEGIN PUBLIC KEY-----
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA4ipzFn9kYk44+grW+95c
    KCOR8sbanFFC2IYPoJ18AFtu3ZyTFnyKc5zsUFtWKfsl65LAKh1c+ZHoFxEiriSO
    rNagYE0juP/RUd030amxbiXL4D23xDe/Ba3m6cv8REw1YoTKwgnOjUD2c+DImL45
    Mh0o5hnmUG7eOvgQycsGcuXFwmKa4r13cVctsafKIiAjhDo/UfA5n0nPGWkuUGxX
    PBmoZJMqDK5zmf8utZA50dknefwltM301+mXYNJDuxVr71Ch/C9omQnWQWIHfte1
    SAI2If8E+oo/3JO+U4RTZGUJzKp1olI7z4wKCFT3o2M7HggeHNmvNZx1Htl4FgwX
    vQIDAQAB
    -----END PUBLIC KEY-----
  etc/salt/pki/master/minions_denied/web1: &second |
    -----BEGIN PUBLIC KEY-----
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAt4X2roX+9xYU5RwpRnp9
    qjfk/QDtCNffBVJ6L9NhZuOjhkWvuAQZ8uEKhlj9vWCJmjS90HhIsWDLQoxiYGg+
    NCnvkkAxBAtkO+71XF/vkNDQFrL4gW+klGKXifwADUFZh8NC6YKO/+vbnFrP72Mh
    s7GkD+vAG377MRqAYy8K6zT20WSYEovjGAnkL7qCZLqCPk5gxyaRczVzuRmCR4DW
    2gLQ6H0dJLQi1zJFEQSOQoA0+cSHSn1NfA/odCky0A8IjHeoiKLy5WKnYxZAKYmf
    RE9k3s4/w2pQFiMa6w+mFABAeakJmSrvkGL0GwjbjNGxj0sjXe+LFRdi8ctcXepm
    3wIDAQAB
    -----END PUBLIC KEY-----
  etc/salt/pki/master/minions/Web2: *first
  etc/salt/pki/master/minions/db1: *first
  etc/salt/pki/master/minions_pre/new1: *second
  etc/salt/pki/master/minions_pre/New2: *second
  etc/salt/pki/master/minions_rejected/old1: *first
  var/cache/salt/master/.keep: ""
cases:
  - name: list all
    run: [salt-key, salt-key -L, salt-key -l all, salt-key -L ignored]
  - name: list one state
    run: [salt-key -l acc, salt-key -l unaccepted, salt-key -l pre, salt-key --list=rej, salt-key -l denied]
  - name: list through other outputters
    run: [salt-key --out=json, salt-key -l acc --out=yaml, salt-key --out=nested, salt-key --force-color]
  - name: list an unknown state
    run: salt-key -l nonsense
  - name: list when there are no keys
    run: [rm -r etc/salt/pki/master/minions*, salt-key, salt-key -P, salt-key -A -y, salt-key -D -y]
  - name: print
    run: [salt-key -p web1, salt-key -P --out=json, salt-key -p nobody]
  - name: fingerprints
    normalise: [fingerprint]
    run: [salt-key -F, salt-key -f 'new*', salt-key -f master.pub --out=json, salt-key -f nobody]
  - name: accept one
    run: [salt-key -y -a new1, salt-key, cat etc/salt/pki/master/minions/new1]
  - name: accept a list of globs
    run: ["salt-key -y -a 'new*,N*,old1'", salt-key]
  - name: accept all
    run: [salt-key -Ay, salt-key]
  - name: accept what does not match
    run:
      - salt-key -y -a old1
      - salt-key -y -a nobody --include-all
      - salt-key -y -a nobody --include-rejected --include-denied --include-accepted
  - name: accept a rejected key
    run: [salt-key -y -a old1 --include-rejected, salt-key]
  - name: accept a denied key in place of the accepted one
    run: [salt-key -y -a web1 --include-denied, salt-key, cat etc/salt/pki/master/minions/web1]
  - name: accept a pending key whose id also has a denied one
    files: {etc/salt/pki/master/minions_denied/new1: *first}
    run: [salt-key -Ay, salt-key -l den]
  - name: reject a denied key
    run: [salt-key -y -r web1 --include-denied, salt-key]
  - name: accept all with include-all
    run: [salt-key -A -y --include-all, salt-key]
  - name: the prompt to accept
    run: [echo n | salt-key -a new1, echo | salt-key -a new1, echo Yes | salt-key -a New2, salt-key -l acc]
  - name: reject
    run: [salt-key -y -r new1, echo | salt-key -R, salt-key]
  - name: reject an accepted key
    run: [salt-key -y -r db1, salt-key -y -r db1 --include-accepted, salt-key -y -r Web2 --include-all, salt-key]
  - name: delete
    run: [salt-key -y -d web1, salt-key -y -d 'o*' --rotate-aes-key=False --preserve-minions=true, salt-key]
  - name: deleting a key drops its cached grains, unless told not to
    files: {var/cache/salt/master/grains/db1.p: "", var/cache/salt/master/grains/web1.p: "", var/cache/salt/master/grains/Web2.p: ""}
    run:
      - salt-key -y -d db1; LC_ALL=C ls var/cache/salt/master/grains
      - salt-key -y -d Web2 --preserve-minions=True; LC_ALL=C ls var/cache/salt/master/grains
  - name: the prompt to delete
    run: [echo | salt-key -d db1, echo y | salt-key -d db1, salt-key -l acc]
  - name: delete all
    run: [salt-key -D -y, salt-key]
  - name: quiet
    run: [salt-key -q -y -a new1, salt-key -q -l acc]
  - name: the first of several actions wins
    run: [salt-key -y -d db1 -l acc, salt-key -y -d db1 -a new1]
  - name: write the list to a file
    run: [salt-key -l acc --out-file=list, cat list]
  - name: generate keys
    run:
      - salt-key --gen-keys=edge --gen-keys-dir=made
      - head -qn1 made/edge.pem made/edge.pub; stat -c %a made/edge.pem
  - name: a key size out of range
    run: [salt-key --gen-keys=edge --keysize=1024, salt-key --gen-keys=edge --keysize=40000]
  - name: generate a signature
    config: "id: boss"
    run:
      - salt-key --gen-signature --auto-create
      - cd etc/salt/pki/master; ls master_sign* *signature; cat *signature | wc -lc
  - name: sign another key into another folder
    config: "id: boss"
    run:
      - salt-key --gen-signature --priv etc/salt/pki/master/master.pem --pub etc/salt/pki/master/minions/db1 --signature-path sig --out=json
      - ls sig
