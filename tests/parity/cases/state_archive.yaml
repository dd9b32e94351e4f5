files:
  # Makes the archives in the file root, from the folder `app`.
  pack: |
    set -e
    umask 022
    mkdir -p tree/app/bin tree/app/empty work
    cd tree
    echo "${1:-one}" > app/readme
    echo run > app/bin/tool
    chmod 750 app/bin/tool
    ln -sfn readme app/link
    ln -f app/readme app/twin
    echo loose > loose
    out=../srv/salt
    pack() { tar --sort=name --format=ustar --mtime=@1000000000 --owner=daemon --group=daemon "$@"; }
    pack -cf $out/app.tar app
    pack -cf $out/bomb.tar app loose
    pack -cf $out/dot.tar -C app .
    for tool in gzip bzip2 xz; do $tool -kf $out/app.tar; done
    xz -kf --format=lzma $out/app.tar
    base64 $out/app.tar > $out/encoded.tar
    rm -f $out/*.zip
    zip -q $out/app.zip app app/bin app/bin/tool app/readme
    zip -qy $out/links.zip app/readme app/link
    zip -q -P secret $out/locked.zip app/readme
    cd $out
    sha256sum app.tar app.zip > sums
cases:
  - name: tar in each compression
    before: sh pack
    sls: |
      {% for ending in ('tar', 'tar.gz', 'tar.bz2', 'tar.xz', 'tar.lzma') %}
      @ROOT@/work/{{ ending }}:
        archive.extracted: [source: "salt://app.{{ ending }}"]
      {% endfor %}
    run: stat -c '%n %Y %h' work/tar/app work/tar/app/twin
  - name: local sources
    before: sh pack
    sls: |
      @ROOT@/work/path/:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar.gz", source_hash_update: true]
      @ROOT@/work/url:
        archive.extracted: [source: ["salt://absent.tar", "file://@ROOT@/srv/salt/app.tar"], trim_output: 2]
  - name: zip
    before: sh pack
    sls: |
      @ROOT@/work/usual:
        archive.extracted: [source: salt://app.zip]
      @ROOT@/work/plain:
        archive.extracted: [source: salt://app.zip, extract_perms: false, trim_output: 1]
      @ROOT@/work/links:
        archive.extracted: [source: salt://links.zip]
  - name: zip with a password
    before: sh pack
    sls: |
      @ROOT@/work/right:
        archive.extracted: [source: salt://locked.zip, password: secret]
      @ROOT@/work/none:
        archive.extracted: [source: salt://locked.zip]
  - name: the program unzip
    before: sh pack
    sls: |
      @ROOT@/work/quiet:
        archive.extracted: [source: salt://app.zip, options: -o, trim_output: 1]
      @ROOT@/work/locked:
        archive.extracted: [source: salt://locked.zip, use_cmd_unzip: true, password: secret, trim_output: 1]
  - name: the program tar
    before: sh pack
    sls: |
      @ROOT@/work/stripped:
        archive.extracted: [source: salt://app.tar.gz, options: z --strip-components=1, enforce_toplevel: false]
      @ROOT@/work/encoded:
        archive.extracted: [source: salt://encoded.tar, options: -I base64, list_options: base64 -d]
  - name: the top level
    before: sh pack
    sls: |
      @ROOT@/work/refused:
        archive.extracted: [source: salt://bomb.tar]
      @ROOT@/work/allowed:
        archive.extracted: [source: salt://bomb.tar, enforce_toplevel: false, user: nobody]
      @ROOT@/work/dot:
        archive.extracted: [source: salt://dot.tar]
  - name: hashes
    before: sh pack
    sls: |
      @ROOT@/work/listed:
        archive.extracted: [source: salt://app.tar, source_hash: salt://sums, keep_source: false, keep: true]
      @ROOT@/work/wrong:
        archive.extracted: [source: salt://bomb.tar, source_hash: {{ 'a' * 32 }}]
      @ROOT@/work/wrong and local:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar", source_hash: md5={{ 'a' * 32 }}]
      @ROOT@/work/unchecked:
        archive.extracted: [source: salt://app.tar.gz, source_hash: {{ 'a' * 32 }}, skip_verify: true]
    run: find var -name '*.tar*' ! -name '*.hash.*' -printf '%f\n' | sort
  - name: an update
    before: sh pack
    sls: |
      @ROOT@/work:
        archive.extracted:
          - source: salt://app.tar
          - source_hash: "@ROOT@/srv/salt/sums"
          - source_hash_update: true
          - skip_files_list_verify: true
    run:
      - sh pack two
      - salt-call --local state.apply case | grep Comment
      - cat work/app/readme
  - name: if_missing, overwrite and missing files
    before: [sh pack, mkdir -p work/partial/app, echo old > work/partial/app/readme]
    sls: |
      @ROOT@/work/once:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar", if_missing: "@ROOT@/work/once/app"]
      @ROOT@/work/always:
        archive.extracted: [source: "@ROOT@/srv/salt/app.zip", overwrite: true]
      @ROOT@/work/partial:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar"]
  - name: the wrong type
    before:
      - sh pack
      - for name in refused forced cleaned; do mkdir -p work/$name/app/readme; done
    sls: |
      @ROOT@/work/refused:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar"]
      @ROOT@/work/forced:
        archive.extracted: [source: salt://app.tar, force: true]
      @ROOT@/work/cleaned:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar", clean: true]
  - name: cleaning
    before:
      - sh pack
      - for name in clean clean_parent; do mkdir -p work/$name/app; touch work/$name/app/stale work/$name/beside; done
    sls: |
      {% for option in ('clean', 'clean_parent') %}
      @ROOT@/work/{{ option }}:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar", {{ option }}: true]
      {% endfor %}
  - name: ownership
    before: sh pack
    sls: |
      @ROOT@/work/all/deep:
        archive.extracted: [source: salt://app.tar, user: nobody, group: nogroup]
      @ROOT@/work/part:
        archive.extracted: [source: salt://app.tar, group: nogroup, enforce_ownership_on: "@ROOT@/work/part/app/bin"]
      @ROOT@/work/absent:
        archive.extracted: [source: salt://app.tar, user: nobody, enforce_ownership_on: "@ROOT@/work/absent/other"]
  - name: what cannot be read
    before: [sh pack, echo text > srv/salt/text.zip]
    sls: |
      {% for source in ('salt://encoded.tar', 'salt://text.zip', 'salt://absent.tar', '/absent.tar', 'salt://sums') %}
      "{{ source }}":
        archive.extracted: [name: "@ROOT@/work", source: "{{ source }}", user: nobody]
      {% endfor %}
  - name: arguments that make no sense
    before: sh pack
    sls: |
      {% for arguments in [
        'name: relative', 'name: "@ROOT@/pack"', 'if_missing: relative', 'enforce_ownership_on: relative',
        'enforce_ownership_on: /etc', 'user: no-such-user', 'group: no-such-group', 'archive_format: cpio',
        'password: secret', 'archive_format: ZIP, options: -o, use_cmd_unzip: false',
        'clean: true, clean_parent: true', 'skip_verify: true, skip_files_list_verify: true',
      ] %}
      @ROOT@/work/{{ loop.index }}:
        archive.extracted: [source: "@ROOT@/srv/salt/app.tar", {{ arguments }}]
      {% endfor %}
  - name: listing
    normalise: [root]
    before: sh pack
    run:
      - salt-call --local archive.list salt://app.tar.xz strip_components=1
      - salt-call --local archive.list salt://links.zip verbose=True
      - salt-call --local archive.is_encrypted salt://locked.zip
      - salt-call --local archive.is_encrypted @ROOT@/srv/salt/app.zip
  - name: the programs as functions
    normalise: [root]
    before: sh pack
    run:
      - salt-call --local archive.tar cvf @ROOT@/made.tar app/bin,loose cwd=@ROOT@/tree
      - salt-call --local archive.gzip @ROOT@/made.tar options=-9
      - salt-call --local archive.gunzip @ROOT@/made.tar.gz
      - salt-call --local archive.tar xvf @ROOT@/made.tar dest=@ROOT@/work
      - salt-call --local archive.cmd_unzip @ROOT@/srv/salt/app.zip @ROOT@/work options=-qo excludes=app/readme
      - find work | sort
  - name: zip and unzip
    normalise: [root]
    before: sh pack
    run:
      - salt-call --local archive.zip @ROOT@/made.zip 'app/bin,@ROOT@/tree/loo*' cwd=@ROOT@/tree
      - salt-call --local archive.unzip @ROOT@/made.zip @ROOT@/work/new excludes=loose
      - find work -printf '%p %m\n' | sort
