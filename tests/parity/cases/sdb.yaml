# sdb:// references, with the drivers that Salt 3008 has.
config: |
  vars: {driver: env}
  files: {driver: yaml, files: [@ROOT@/one.yaml, @ROOT@/none.yaml, @ROOT@/two.yaml]}
  joined: {driver: yaml, files: [@ROOT@/one.yaml, @ROOT@/two.yaml], merge: {merge_lists: true}}
  replaced: {driver: yaml, files: [@ROOT@/one.yaml, @ROOT@/two.yaml], merge: {strategy: overwrite}}
  app: {password: 'sdb://files/db:password', others: ['sdb://vars/WORD', 'sdb://unknown/key']}
  hash_type: sdb://files/hash
  pillar_roots: {base: [@ROOT@/srv/pillar]}
files:
  one.yaml: "{db: {password: first, user: ada, ports: [1]}, hash: sha512, mode: 0644}"
  two.yaml: "{db: {password: second, ports: [2]}}"
  srv/pillar/top.sls: "base: {'*': [own]}"
  srv/pillar/own.sls: "{secret: 'sdb://files/db:user', mine: {driver: env}, nested: {a: 'sdb://files/hash'}}"
cases:
  - name: references
    files:
      srv/salt/t: |
        {% set get = salt['sdb.get'] %}
        {{ opts.app | json }} {{ opts.hash_type }}
        {{ salt['config.get']('app:password') }} {{ salt['config.get']('secret') }} {{ salt['config.get']('secret', merge='recurse') }}
        {{ salt['config.get']('nested') | json }} {{ salt['config.get']('none', 'sdb://files/hash') }} {{ salt['config.option']('secret') }}
        {% for profile in 'files', 'joined', 'replaced' %}{{ get('sdb://' ~ profile ~ '/db') | json }} {% endfor %}
        {{ get('sdb://files/db:ports:0') }} {{ get('sdb://files/none') }} {{ get('sdb://files/mode') }} {{ get('sdb://mine/WORD') }} {{ get('sdb://vars/NONE') }}
        {{ get('plain') }} {{ get(7) }} {{ get('sdb://files') }} {{ get('sdb://files/') }} {{ get('sdb://unknown/key') }}
        {{ salt['sdb.set']('sdb://vars/NEW', 'new') }} {{ salt['sdb.set']('sdb://vars/WORD', 'other') }} {{ salt['environ.get']('NEW') }}
        {{ salt['sdb.set']('sdb://unknown/key', 1) }} {{ salt['sdb.delete']('plain') }} {{ salt['sdb.get_or_set_hash']('plain') }}
        {{ salt['sdb.get_or_set_hash']('sdb://files/hash') }} {{ salt['sdb.get_or_set_hash']('sdb://vars/MADE', 3, 'x') }} {{ get('sdb://vars/MADE') }}
    run: WORD=word salt-call --local --out=json slsutil.renderer salt://t default_renderer=jinja
  - name: strict
    run:
      - salt-call --local sdb.get sdb://files/hash strict=True
      - salt-call --local sdb.get sdb://unknown/key strict=True 2>&1 | grep -o 'SDB profile.*configuration' | uniq
