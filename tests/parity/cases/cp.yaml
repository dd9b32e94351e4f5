# Files from the file server, and from salt-cp.
files:
  srv/salt/motd: "Hello\r\n"
  srv/salt/top.sls: ""
  srv/salt/web/init.sls: ""
  srv/salt/web/conf/site.sls: "a: 1\n"
  srv/salt/web/conf/site.swp: "x"
  srv/salt/website: "not in the folder"
  srv/dev/motd: "Development\n"
config: "file_roots: {base: ['@ROOT@/srv/salt'], __env__: ['@ROOT@/srv/__env__']}"
normalise: [root]
cases:
  - name: listings
    run:
      - mkdir srv/salt/empty && ln -s web/conf srv/salt/in && ln -s /bin/sh srv/salt/out && ln -s ../motd srv/salt/web/up
      - salt-call --local cp.list_master
      - salt-call --local cp.list_master prefix=web/
      - salt-call --local cp.list_master_dirs
      - salt-call --local cp.list_master_symlinks
      - salt-call --local cp.list_states
      - salt-call --local cp.envs | sort
  - name: ignored files
    config: "file_ignore_glob: ['*.swp']\nfile_ignore_regex: ['[.]sls$']"
    run: [salt-call --local cp.list_master, salt-call --local cp.cache_file salt://top.sls]
  - name: a file to a place
    run:
      - salt-call --local cp.get_file salt://motd @ROOT@/new/motd
      - salt-call --local cp.get_file salt://motd @ROOT@/new/ makedirs=True gzip=5
      - chmod 604 new/motd && salt-call --local cp.get_file 'salt://motd?saltenv=dev' @ROOT@/new
      - stat -c %a new/motd && cat new/motd
      - salt-call --local cp.get_file salt://absent @ROOT@/absent --out=json
  - name: a folder to a place
    run:
      - mkdir srv/salt/web/conf/empty && salt-call --local cp.get_dir salt://web/conf/ @ROOT@/out
      - find out | sort
  - name: the cache
    run:
      - salt-call --local cp.is_cached salt://motd --out=json
      - salt-call --local cp.cache_files salt://motd,salt://absent,/etc/passwd
      - salt-call --local cp.is_cached salt://motd
      - salt-call --local cp.cache_file salt://motd saltenv=dev
      - salt-call --local cp.cache_dir salt://web exclude_pat='E@swp$'
      - salt-call --local cp.get_file_str salt://motd --out=json
      - salt-call --local cp.cache_file salt://../dev/motd
  - name: hashes
    config: "hash_type: sha224"
    run:
      - salt-call --local cp.hash_file salt://motd --out=json
      - salt-call --local cp.hash_file @ROOT@/srv/salt/motd --out=json
      - salt-call --local cp.hash_file salt://absent --out=json
      - salt-call --local cp.hash_file @ROOT@/absent --out=json
  - name: receiving
    run:
      - "salt-call --local cp.recv '{/from/a: one, b: two}' @ROOT@/srv"
      - salt-call --local cp.recv_chunked @ROOT@/new/c b25l compressed=False mode=416
      - salt-call --local cp.recv_chunked @ROOT@/new/c dHdv True False
      - cat srv/a srv/b new/c && stat -c %a new/c
