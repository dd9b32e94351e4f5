setup: master
config: |
  vars: {driver: env}
  site: {word: 'sdb://vars/WORD'}
cases:
  - name: the master's references
    before: mkdir -p var/cache/salt/master/proc
    run:
      - WORD=word salt-run sdb.get sdb://vars/WORD
      - WORD=word salt-run config.get site:word
      - salt-run sdb.set sdb://vars/NEW new
      - salt-run sdb.get_or_set_hash sdb://vars/NEW length=3 chars=x
      - salt-run sdb.delete sdb://unknown/key
