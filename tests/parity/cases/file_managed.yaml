files:
  srv/salt/motd: "Welcome\nto the host\n"
  srv/salt/bare: "no newline"
  srv/salt/empty: ""
cases:
  - name: a new file from the file server
    sls: |
      @ROOT@/work/plain:
        file.managed:
          - source: salt://motd
      owned:
        file.managed:
          - name: @ROOT@/work/owned
          - source: salt://bare
          - user: www-data
          - group: daemon
          - mode: 640
      @ROOT@/work/private:
        file.managed:
          - source: salt://empty
          - user: root
          - group: root
          - mode: '0600'
  - name: changed content keeps owner and mode
    before: cd work && printf 'Welcome\nto nowhere\n' > a && printf 'no newline\n' > b && chown daemon:www-data a && chmod 4750 a
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
      @ROOT@/work/b:
        file.managed:
          - source: salt://bare
          - user: nobody
          - mode: 400
  - name: only the owner or the mode changes
    before: cd work && cp ../srv/salt/motd a && cp a b && cp a c && chmod 644 a b && chmod 6755 c
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - mode: '0444'
      @ROOT@/work/b:
        file.managed:
          - source: salt://motd
          - group: daemon
      @ROOT@/work/c:
        file.managed:
          - source: salt://motd
          - user: daemon
  - name: ways to write a mode
    sls: |
      {% for mode in ["644", "0644", "'0644'", "'00640'", "2755", "'0o600'", "0", "'\"600\"'", "7"] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - contents: x
          - mode: {{ mode }}
      {% endfor %}
  - name: owners by number, and owner for user
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: x
          - user: 33
          - group: 4321
      @ROOT@/work/b:
        file.managed:
          - contents: x
          - owner: daemon
  - name: owners that do not exist
    before: echo old > work/held
    sls: |
      @ROOT@/work/new:
        file.managed:
          - contents: x
          - user: no-such-user
          - group: no-such-group
      @ROOT@/work/held:
        file.managed:
          - contents: old
          - group: no-such-group
      @ROOT@/work/text:
        file.managed:
          - user: '33'
  - name: no content at all
    before: echo kept > work/held && echo kept > work/right && chmod 644 work/*
    sls: |
      @ROOT@/work/new:
        file.managed
      @ROOT@/work/log:
        file.managed:
          - user: daemon
          - mode: 640
      @ROOT@/work/held:
        file.managed:
          - user: daemon
          - mode: 600
      @ROOT@/work/right:
        file.managed:
          - mode: 644
  - name: replace is off
    before: echo kept > work/held && echo kept > work/group && chmod 644 work/*
    sls: |
      {% for name in ['new', 'held'] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - source: salt://motd
          - replace: False
          - mode: 640
      {% endfor %}
      @ROOT@/work/group:
        file.managed:
          - source: salt://not-there
          - replace: False
          - group: daemon
  - name: create is off
    before: echo old > work/held
    sls: |
      {% for name in ['new', 'held'] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - contents: new
          - create: False
      {% endfor %}
  - name: makedirs
    sls: |
      @ROOT@/work/none/file:
        file.managed:
          - source: salt://motd
      @ROOT@/work/a/b/file:
        file.managed:
          - source: salt://motd
          - makedirs: True
      @ROOT@/work/c/d/file:
        file.managed:
          - contents: x
          - makedirs: True
          - user: daemon
          - group: daemon
          - mode: 4640
      @ROOT@/work/e/file:
        file.managed:
          - makedirs: True
          - mode: 600
          - dir_mode: 2775
  - name: a folder that passes its group on
    before: mkdir work/shared && chgrp daemon work/shared && chmod 2775 work/shared
    sls: |
      {% for group in ['daemon', 'root'] %}
      @ROOT@/work/shared/{{ group }}:
        file.managed:
          - contents: x
          - group: {{ group }}
      {% endfor %}
      @ROOT@/work/shared/deeper/file:
        file.managed:
          - source: salt://motd
          - makedirs: True
  - name: under a umask
    sls: |
      @ROOT@/work/a/source:
        file.managed:
          - source: salt://motd
          - makedirs: True
          - umask: '027'
      @ROOT@/work/private:
        file.managed:
          - source: salt://motd
          - umask: '077'
      @ROOT@/work/contents:
        file.managed:
          - contents: x
          - umask: '002'
  - name: names that will not do
    before: mkdir work/folder
    sls: |
      relative/path:
        file.managed:
          - contents: x
      @ROOT@/work/folder:
        file.managed:
          - contents: x
      nameless:
        file.managed:
          - name: ''
  - name: a name in the home folder
    sls: |
      ~/work/file:
        file.managed:
          - contents: x
  - name: odd names
    files:
      "srv/salt/with space é.txt": "é\n"
    sls: |
      "@ROOT@/work/a b 'c' $d é":
        file.managed:
          - source: salt://with space é.txt
      @ROOT@/work/-rf:
        file.managed:
          - contents: x
  - name: a source that is not there
    sls: |
      {% for source in ['salt://gone', '@ROOT@/gone', 'file://@ROOT@/gone', ['salt://gone', '@ROOT@/gone'], 'salt://motd?saltenv=other'] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - source: {{ source | json }}
      {% endfor %}
  - name: local sources
    before: echo old > work/b && echo local > original && chmod 600 original
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: @ROOT@/original
      @ROOT@/work/b:
        file.managed:
          - source: file://@ROOT@/original
  - name: a local source with a hash
    before: echo old > work/held && echo local > original
    sls: |
      @ROOT@/work/good:
        file.managed:
          - source: @ROOT@/original
          - source_hash: {{ 'local\n' | sha256 }}
      {% for name in ['new', 'held'] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - source: @ROOT@/original
          - source_hash: md5={{ 'other' | md5 }}
      {% endfor %}
  - name: hashes that are malformed
    before: echo local > original
    sls: |
      {% for hash in ['abc', 'sha256=' ~ 'a' * 32, 'crc=' ~ 'a' * 32, 'md5=abc', 'salt://gone', 'salt://motd'] %}
      @ROOT@/work/f{{ loop.index }}:
        file.managed:
          - source: @ROOT@/original
          - source_hash: {{ hash }}
      {% endfor %}
  - name: files of hashes
    before:
      - echo local > original && h=$(sha256sum < original | cut -c1-64) && z=$(echo | sha256sum | cut -c1-64)
        && printf '%s  other\n%s *original\n' $z $h > srv/salt/by-source
        && printf '%s  original\r\n%s  ./dir/by-dest\r\n' $z $h > srv/salt/by-dest
        && printf 'original %s\nspecial %s\n' $z $h > srv/salt/by-name
        && printf '# sums\nSHA256 (thing) = %s\n' $(echo $h | tr a-f A-F) > srv/salt/first
    sls: |
      {% for name in ['by-source', 'by-dest', 'by-name', 'first'] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - source: @ROOT@/original
          - source_hash: {{ '@ROOT@/srv/salt/' if name == 'first' else 'salt://' }}{{ name }}
          - source_hash_name: special
      {% endfor %}
  - name: a list of sources
    before: echo local > original
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source:
            - salt://hosts/{{ grains.id }}/motd
            - salt://motd
            - salt://bare
      @ROOT@/work/b:
        file.managed:
          - source:
            - file://@ROOT@/gone
            - @ROOT@/original
      @ROOT@/work/c:
        file.managed:
          - source: []
  - name: a source in another environment
    config: |
      file_roots: {base: [@ROOT@/srv/salt], dev: [@ROOT@/srv/dev]}
    files:
      srv/dev/motd: "dev {{ saltenv }}\n"
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd?saltenv=dev
          - template: jinja
      @ROOT@/work/b:
        file.managed:
          - source: salt://motd
          - saltenv: dev
          - template: jinja
      @ROOT@/work/c:
        file.managed:
          - source: [salt://bare?saltenv=dev, salt://motd?saltenv=dev]
  - name: the mode of the source
    before: chmod 751 srv/salt/motd && echo local > original && chmod 604 original && cp original work/held && chmod 600 work/held
    sls: |
      @ROOT@/work/a/served:
        file.managed:
          - source: salt://motd
          - mode: keep
          - makedirs: True
      @ROOT@/work/held:
        file.managed:
          - source: @ROOT@/original
          - mode: Keep
      @ROOT@/work/inline:
        file.managed:
          - contents: x
          - mode: keep
  - name: binary files
    before:
      - printf 'a\0b' > srv/salt/binary && printf 'caf\351\n' > srv/salt/latin
      - cd work && printf 'c\0d' > a && echo text > b && printf '\0' > c && echo cafe > d
    sls: |
      {% for name, source in [('a', 'binary'), ('b', 'binary'), ('c', 'motd'), ('d', 'latin')] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - source: salt://{{ source }}
      {% endfor %}
  - name: changes that are not shown
    before: echo secret > work/a && echo secret > work/b
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - show_changes: False
      {% for name in 'bc' %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - contents: other secret
          - show_changes: False
      {% endfor %}
  - name: obfuscated templates
    config: "obfuscate_templates: true"
    before: echo secret > work/a && echo secret > work/b
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
      @ROOT@/work/b:
        file.managed:
          - contents: other secret
  - name: the diff of a new file
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: [one, two]
          - new_file_diff: True
  - name: changes too slight to set off others
    before: cd work && printf 'b\na\n' > order && printf '  a\nb\n' > space && printf 'a# x\nb\n' > comment && printf 'a\nc\n' > real
    sls: |
      {% for name, argument in [('order', 'ignore_ordering: True'), ('space', 'ignore_whitespace: True'), ('comment', "ignore_comment_characters: '#'"), ('real', 'ignore_ordering: True')] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - contents: [a, b]
          - {{ argument }}
      after {{ name }}:
        test.succeed_with_changes:
          - onchanges: [{file: @ROOT@/work/{{ name }}}]
      {% endfor %}
  - name: through a link
    before: cd work && echo old > real && echo old > other && ln -s real link && ln -s other bare
    sls: |
      @ROOT@/work/link:
        file.managed:
          - source: salt://motd
          - user: daemon
          - mode: 600
      @ROOT@/work/bare:
        file.managed:
          - group: daemon
  - name: in place of a link
    before: cd work && echo old > real && chmod 640 real && ln -s real a && ln -s real b && ln -s real c
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - follow_symlinks: False
      @ROOT@/work/b:
        file.managed:
          - contents: new
          - follow_symlinks: False
      @ROOT@/work/c:
        file.managed:
          - user: daemon
          - follow_symlinks: False
  - name: a file with two names
    before: echo old > work/a && ln work/a work/b
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: new
  - name: backups
    before: echo old > work/a && chown daemon work/a && chmod 640 work/a && echo old > work/b
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - backup: minion
      @ROOT@/work/b:
        file.managed:
          - source: salt://motd
    run: &backups find . -path '*/file_backup/*' -type f -printf '%f %m ' -exec cat {} + | sed -E 's/_[A-Z][a-z]{2}_[A-Z][a-z]{2}_[0-9]{2}_[0-9:]{8}_[0-9]{6}_[0-9]{4} /_TIME /'
  - name: backups by option
    config: "backup_mode: minion"
    before: echo old > work/a
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: new
    run: *backups
  - name: the source is not kept
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - keep_source: False
      @ROOT@/work/b:
        file.managed:
          - source: salt://bare
    run: find . -path '*/files/base/*' -type f -printf '%f\n' | sort
  - name: check_cmd
    files:
      check: "grep -q good \"$1\" && exit; echo no good; echo at all >&2; exit 3\n"
    before: echo good > work/held
    sls: |
      {% for name, text in [('passes', 'good'), ('fails', 'bad'), ('held', 'bad')] %}
      @ROOT@/work/{{ name }}:
        file.managed:
          - contents: {{ text }}
          - check_cmd: sh @ROOT@/check
          - mode: 440
      {% endfor %}
      @ROOT@/work/served:
        file.managed:
          - source: salt://motd
          - check_cmd: grep -q 'the host'
  - name: check_cmd has a trial file where it is told
    files:
      check: "echo \"$1\" | sed -E 's,/[^/]*(\\.conf)$,/TRIAL\\1,'; exit 1\n"
    before: mkdir work/trials
    sls: |
      @ROOT@/work/a:
        file.managed:
          - contents: x
          - check_cmd: sh @ROOT@/check
          - tmp_dir: @ROOT@/work/trials
          - tmp_ext: .conf
  - name: arguments that have no effect
    sls: |
      @ROOT@/work/a:
        file.managed:
          - source: salt://motd
          - source_hash: nonsense
          - file_mode: 600
          - dirmode: 700
          - win_owner: Administrator
      @ROOT@/work/b:
        file.managed:
          - source: salt://motd
          - env: dev
  - name: names
    sls: |
      several:
        file.managed:
          - mode: 640
          - names:
            - @ROOT@/work/a:
              - source: salt://motd
            - @ROOT@/work/b:
              - contents: b
              - mode: 600
