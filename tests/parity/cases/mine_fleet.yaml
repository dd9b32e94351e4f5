# The mine, publishing from a minion, pushing files, and the cache's runners.
setup: fleet
config: |
  file_recv: true
  peer: {web1: [test\., grains.get, pkg.nothing]}
  peer_run: {web1: [mine.get]}
minion_config: |
  mine_enabled: false
  mine_functions:
    test.ping: []
    roles: {mine_function: grains.get, key: role}
    rack: [mine_function: grains.get, rack]
    guarded: [mine_function: test.echo, hush, allow_tgt: 'role:db', allow_tgt_type: grain]
files:
  srv/pillar/top.sls: "base: {db1: [db]}"
  srv/pillar/db.sls: "{tier: back, mine_functions: {tier: [mine_function: pillar.get, tier, unmask: true], rack: []}}"
cases:
  - name: update and get
    run:
      - salt-run mine.update '*' --out=yaml
      - sleep 1
      - salt web1 mine.get '*' roles --out=yaml
      - salt web1 mine.get 'web*' rack,test.ping,absent exclude_minion=True --out=yaml
      - salt web1 mine.get 'web*' '[rack]' --out=yaml
      - salt web1 mine.get 'role:web' rack grain exclude_minion=True --out=yaml
      - salt web1 mine.get 'N@pair and not web2' tier compound --out=yaml
      - salt web1 mine.get nobody rack --out=yaml
  - name: allow_tgt
    run:
      - salt web1 mine.get '*' guarded --out=yaml
      - salt db1 mine.get 'web*' guarded --out=yaml
      - salt-run mine.get '*' guarded --out=yaml
      - salt-run cache.mine db1 --out=yaml
  - name: valid
    run: salt db1 mine.valid --out=yaml
  - name: send, delete and flush
    run:
      - salt web2 mine.send test.arg_clean 1 a=b --out=yaml
      - salt web2 mine.send no.such --out=yaml
      - salt web2 mine.delete rack --out=yaml
      - salt web1 mine.flush --out=yaml
      - sleep 1
      - salt-run mine.get 'web*' test.arg_clean,rack,roles --out=yaml
  - name: publish
    run:
      - salt web1 publish.publish 'web*' test.arg_clean '[1, a=2]' timeout=60 --out=yaml
      - salt web1 publish.publish web2,db1 grains.get rack list timeout=60 --out=yaml
      - salt web1 publish.full_data db1 test.echo hi timeout=60 --out=yaml
      - salt web1 publish.full_data db1 pkg.nothing timeout=60 --out=yaml
      - salt web1 publish.publish nobody test.ping --out=yaml
      - salt web1 publish.runner mine.get '[db1, rack]' --out=yaml
  - name: push
    run:
      - mkdir -p out/sub; echo one > out/a.txt; echo two > out/sub/b.txt; echo three > out/c.log
      - salt web1 cp.push @ROOT@/out/c.log upload_path=x//c remove_source=True
      - salt web1 cp.push_dir @ROOT@/out glob='*.txt' upload_path=/y/
      - salt web1 cp.push out/a.txt
      - salt web1 cp.push @ROOT@/out
      - salt web1 cp.push @ROOT@/out/a.txt upload_path=../a
      - salt web1 cp.push_dir @ROOT@/out glob=none
      - ls out; cd var/cache/salt/master/minions/web1/files; grep -r . | sort
  - name: what is cached
    run:
      - salt-run cache.pillar 'db*' --out=yaml
      - salt-run cache.grains role:db grain --out=yaml | grep -E '^(\w|  rack)'
      - salt-run cache.clear_mine_func db1 clear_mine_func_flag=guarded
      - salt-run cache.clear_mine web2
      - salt-run cache.clear_mine
      - salt-run cache.mine '*' --out=yaml
  - name: banks
    run:
      - "salt-run cache.store own/inner key '{a: [1]}' --out=yaml"
      - salt-run cache.list own --out=yaml
      - salt-run cache.list own/inner --out=yaml
      - salt-run cache.fetch own/inner key --out=yaml
      - salt-run cache.fetch own/inner/key a --out=yaml
      - salt-run cache.fetch own absent --out=yaml
      - salt-run cache.flush own/inner key
      - salt-run cache.flush own
      - salt-run cache.flush own
