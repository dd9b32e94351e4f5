# Pillars that a master compiles, targeting by them, and the pillar runners.
setup: fleet
files:
  srv/salt/motd: "from the state tree"
  srv/salt/show.sls: "{{ pillar.tier }}-{{ pillar.site.city }}-{{ pillar.site.zone }}: test.nop"
  srv/pillar/top.sls: |
    base:
      '*': [common]
      'role:web': [match: grain, web]
      db1: [order: 1, db]
  srv/pillar/common.sls: |
    site: {city: {{ grains.site.city }}, zone: a}
    me: [{{ grains.id }}, {{ opts.id }}, {{ salt['grains.get']('rack') }}, {{ salt['pillar.get']('tier', 'unseen') }}]
    motd: {{ salt['cp.get_file_str']('salt://motd') }}
  srv/pillar/web.sls: "{tier: front, ports: [80, 443]}"
  srv/pillar/db.sls: "{tier: back, password: secret}"
cases:
  - name: each minion gets its own
    run:
      - salt web1 pillar.items unmask=True --out=json
      - salt db1 pillar.items unmask=True --out=json
  - name: masking
    run:
      - salt db1 pillar.items --out=json
      - salt db1 pillar.get password
      - salt db1 pillar.raw password
  - name: overrides, and an environment that does not exist
    run:
      - "salt web2 pillar.items unmask=True pillar='{new: 1, site: {zone: b}}' --out=json"
      - salt web2 pillar.items pillarenv=absent --out=json
  - name: from salt-call
    node: web2
    run: salt-call pillar.item tier site:city unmask=True
  - name: a state run
    run: "salt web1 state.show_sls show pillar='{site: {zone: c}}' --out=json"
  - name: targets
    normalise: [arrival]
    before: salt '*' saltutil.refresh_pillar wait=True > /dev/null
    run:
      - salt -I 'tier:front' test.ping
      - salt -J 'site:city:(Lima|Bern)' test.ping
      - salt -C 'I@site:city:Oslo and not I@ports:80' test.ping
  - name: a change shows in a fresh pillar at once, and in the minion's after a refresh
    run:
      - "echo '{tier: store, password: secret}' > srv/pillar/db.sls"
      - salt db1 pillar.get tier unmask=True
      - salt db1 state.show_sls show --out=json
      - salt db1 saltutil.pillar_refresh wait=True
      - salt db1 pillar.get tier unmask=True
      - salt -I tier:store test.ping
  - name: show_top
    run: salt-run pillar.show_top web1 --out=json
  - name: show_pillar
    run:
      - salt-run pillar.show_pillar db1 --out=json
      - salt-run pillar.show_pillar db1 role=web rack=9 --out=json
  - name: a file that fails stops the run of those who get it
    run:
      - echo '{{ nothing }}' > srv/pillar/db.sls
      - salt db1 state.apply show
      - salt db1 pillar.items unmask=True --out=json
      - salt web1 pillar.get tier unmask=True
