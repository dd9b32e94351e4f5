# gitfs, on a minion that has no master.
config: |
  fileserver_backend: [gitfs]
  gitfs_remotes: ['file://@ROOT@/one', 'file://@ROOT@/two']
files:
  one/top.sls: "base: {'*': [web]}"
  one/web/init.sls: "{{ saltenv }} {{ tpldir }}: test.nop"
  one/web/files/run: "#!/bin/sh\n"
  one/both: "one\n"
  one/version: "master\n"
  two/both: "two\n"
  two/salt/extra/only: "two\n"
  srv/salt/both: "roots\n"
  # `one` gets the branches dev and fix/a and the tag v1, each with its name in `version`.
  repositories: |
    export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
    git() { command git -c user.name=test -c user.email=test@example.com "$@" >/dev/null 2>&1; }
    cd two; git init -b master; git add .; git commit -m first
    cd ../one; chmod +x web/files/run; ln -s ../../both web/files/link; ln -s web folder
    git init -b master; git add .; git commit -m first
    for ref in dev fix/a v1; do
      git checkout --detach master; echo $ref > version; git commit -am $ref
      if [ $ref = v1 ]; then git tag -am $ref $ref; else git branch $ref; fi
    done
    git checkout master
  ask: |
    salt-call --local --out=json --out-indent=-1 "$@"
  envs: |
    salt-call --local --out=yaml cp.envs | sort
cases:
  - name: branches and tags are environments
    before: sh repositories
    run:
      - sh envs
      - sh ask cp.list_master
      - sh ask cp.list_master_dirs
      - sh ask cp.list_master_symlinks
      - sh ask cp.list_master dev prefix=web
      - for env in base dev fix/a v1 master absent; do sh ask cp.get_file_str salt://version saltenv=$env; done
  - name: each call fetches
    before: sh repositories
    run:
      - sh ask cp.get_file_str salt://version
      - echo new > one/version; git -C one -c user.name=t -c user.email=t@example.com commit -qam new
      - sh ask cp.get_file_str salt://version
  - name: a commit as an environment
    before: sh repositories
    run: sh ask cp.get_file_str salt://version saltenv=$(git -C one rev-parse dev)
  - name: roots first, and a root under a mountpoint
    config: |
      fileserver_backend: [roots, git]
      gitfs_remotes:
        - 'file://@ROOT@/two': [root: salt, mountpoint: 'salt://mounted/here']
        - 'file://@ROOT@/one': [base: v1]
    before: sh repositories
    run:
      - sh envs
      - sh ask cp.list_master
      - sh ask cp.list_master_dirs
      - for path in both version mounted/here/extra/only; do sh ask cp.get_file_str salt://$path; done
  - name: environments with their own refs
    config: |
      gitfs_saltenv: [staging: [ref: dev], qa: [ref: dev, mountpoint: under]]
      gitfs_remotes:
        - 'file://@ROOT@/one':
            - saltenv: [qa: [ref: v1], base: [ref: fix/a]]
    before: sh repositories
    run:
      - sh envs
      - for it in base/version staging/version qa/under/version; do sh ask cp.get_file_str salt://${it#*/} saltenv=${it%%/*}; done
  - name: whitelist and blacklist
    config: |
      gitfs_saltenv_whitelist: [base, 'v\d+', 'fix/*', dev]
      gitfs_saltenv_blacklist: ['d*']
    before: sh repositories
    run:
      - sh envs
      - sh ask cp.list_master dev
  - name: ref_types, and no mapping
    config: |
      gitfs_remotes:
        - 'file://@ROOT@/one': [ref_types: [branch]]
        - 'file://@ROOT@/two': [disable_saltenv_mapping: true, saltenv: [own: [ref: master]]]
    before: sh repositories
    run:
      - sh envs
      - sh ask cp.list_master own
  - name: all_saltenvs
    config: |
      gitfs_remotes: ['file://@ROOT@/one', 'file://@ROOT@/two': [all_saltenvs: master]]
    before: sh repositories
    run: for env in dev absent; do sh ask cp.get_file_str salt://salt/extra/only saltenv=$env; done
  - name: fallback
    config: |
      gitfs_remotes: ['file://@ROOT@/one': [fallback: v1]]
    before: sh repositories
    run: for env in dev absent; do sh ask cp.get_file_str salt://version saltenv=$env; done
