# The external pillar git, on a minion that has no master.
files:
  srv/pillar/top.sls: "base: {'*': [a]}"
  srv/pillar/a.sls: "{m: {x: roots, y: roots}}"
  one/top.sls: "{{ saltenv }}: {'*': [site], other: [secret]}"
  one/site/init.sls: |
    {% import_text 'version' as version %}
    m: {y: git}
    site: [{{ version }}, {{ saltenv }}, {{ tpldir }}, {{ grains.id }}]
  one/secret.sls: "secret: 1"
  one/version: master
  two/pillar/top.sls: "base: {'*': [second]}"
  two/pillar/second.sls: "{m: {z: two}, include: [secret]}"
  repositories: |
    git() { command git -c user.name=test -c user.email=test@example.com "$@" >/dev/null 2>&1; }
    cd two; git init -b master; git add .; git commit -m first
    cd ../one; git init -b master; git add .; git commit -m first
    for ref in dev v1; do
      git checkout --detach master; printf $ref > version; git commit -am $ref
      if [ $ref = v1 ]; then git tag $ref; else git branch $ref; fi
    done
    git checkout master
  ask: |
    salt-call --local --out=json --out-indent=-1 "$@"
cases:
  - name: two remotes that share files
    config: "ext_pillar: [git: ['master file://@ROOT@/one', 'file://@ROOT@/two': [root: pillar]]]"
    before: sh repositories
    run: sh ask pillar.raw
  - name: two that do not
    config: |
      ext_pillar: [git: ['master file://@ROOT@/one', 'file://@ROOT@/two': [root: pillar]]]
      git_pillar_includes: false
    before: sh repositories
    run: sh ask pillar.get _errors unmask=True
  - name: a branch is an environment
    config: "ext_pillar: [git: ['master file://@ROOT@/one', 'dev file://@ROOT@/one']]"
    before: sh repositories
    run:
      - sh ask pillar.raw site
      - sh ask pillar.items pillarenv=base unmask=True
  - name: a tag as base
    config: "ext_pillar: [git: ['v1 file://@ROOT@/one': [env: base]]]"
    before: sh repositories
    run: sh ask pillar.raw site
  - name: __env__
    config: "ext_pillar: [git: ['__env__ file://@ROOT@/one': [fallback: v1]]]"
    before: sh repositories
    run:
      - sh ask pillar.raw site
      - sh ask pillar.items pillarenv=dev unmask=True
      - sh ask pillar.items pillarenv=absent unmask=True | grep -o '"site".*'
  - name: all_saltenvs
    config: |
      ext_pillar: [git: ['__env__ file://@ROOT@/one': [all_saltenvs: dev]]]
      pillarenv: qa
    before: sh repositories
    run: sh ask pillar.raw
  - name: a mountpoint
    config: |
      ext_pillar: [git: ['master file://@ROOT@/two': [root: pillar], 'master file://@ROOT@/one': [mountpoint: m/one]]]
    files:
      two/pillar/top.sls: "base: {'*': ['m.one.sec*']}"
    before: sh repositories
    run: sh ask pillar.raw
  - name: a top file that names other environments
    config: "ext_pillar: [git: ['dev file://@ROOT@/one']]"
    files:
      one/top.sls: "{base: {'*': [secret]}, dev: {'*': [site]}, qa: {'*': [secret]}}"
    before: sh repositories
    run: sh ask pillar.raw
  - name: what its files see of the pillar so far
    config: "ext_pillar: [git: ['master file://@ROOT@/one']]"
    files:
      one/site/init.sls: "seen: [{{ pillar.get('m', {}).get('x') }}, {{ salt['pillar.get']('m:x', 'unseen') }}]"
    before: sh repositories
    run: sh ask pillar.raw seen
