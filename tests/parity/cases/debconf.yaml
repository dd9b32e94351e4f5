# Answers in a debconf database that starts empty.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
files:
  srv/salt/plain: "web web/port string 80\n# A comment\nweb web/ssl boolean true\n"
cases:
  - name: answers
    before: echo 'mail mail/host string example.org' | debconf-set-selections
    sls: |
      mail:
        debconf.set:
          - data:
              mail/host: {type: string, value: example.org}
              mail/relay: {type: boolean, value: False}
              mail/port: {type: string, value: 25}
              mail/kind: {type: select, value: Internet Site}
              mail/empty: {type: string, value: ''}
    run:
      - salt-call --local --out=json debconf.show mail
      - salt-call --local debconf.show absent
      - salt-call --local debconf.set mail mail/kind select Local only
      - salt-call --local debconf.get_selections fetchempty=False
  - name: files
    sls: |
      plain:
        debconf.set_file:
          - source: salt://plain
      absent:
        debconf.set_file:
          - source: salt://absent
      misshapen:
        debconf.set_file:
          - source: salt://plain
          - context: [a]
    run: debconf-get-selections | grep -v '^#'
