# Salt keeps paths in sets, so a comment or a list here names only one, or else `applied` sorts it.
files:
  srv/salt/one/file: "{{ 1 + 1 }} {{ name }} {{ source }} {{ word | default('') }}\n"
  srv/salt/site/index.html: "index\n"
  srv/salt/site/notes.txt: "notes\n"
  srv/salt/site/css/main.css: "css\n"
  srv/salt/site/css/old/print.css: "print\n"
  srv/salt/site2/index.html: "second\n"
  srv/salt/site2/extra.txt: "extra\n"
  applied: |
    for mode in test=True test=False test=False; do
      salt-call --local --out=json state.apply tree $mode | python3 -c '
    import json, sys
    for state in json.load(sys.stdin)["local"].values():
        state["changes"].get("removed", []).sort()
        print(state["result"], json.dumps(state["changes"], sort_keys=True))
        print(sorted(sorted(part.strip().splitlines()) for part in state["comment"].split("\n\n")))'
    done
    find work -printf '%p %m %u:%g %y %l\n' | LC_ALL=C sort
normalise: [root]
cases:
  - name: one file
    sls: |
      @ROOT@/work/a/b:
        file.recurse:
          - source: salt://one
          - user: daemon
          - group: www-data
          - dir_mode: 750
          - file_mode: 640
  - name: templates
    before: mkdir work/a && echo old > work/a/file
    sls: |
      @ROOT@/work/a/:
        file.recurse:
          - source: salt://one/
          - template: jinja
          - context: {word: given}
  - name: bad arguments
    before: touch work/file
    sls: |
      @ROOT@/work/a:
        file.recurse:
          - source: salt://one
          - mode: 644
      @ROOT@/work/b:
        file.recurse:
          - source: @ROOT@/srv/salt/one
      @ROOT@/work/c:
        file.recurse:
          - source: [salt://gone, salt://one/file, salt://sit]
      @ROOT@/work/file:
        file.recurse:
          - source: salt://one
      relative:
        file.recurse:
          - source: salt://one
  - name: owners that do not exist
    before: mkdir work/a
    sls: |
      @ROOT@/work/a:
        file.recurse:
          - source: salt://one
          - user: no-such-user
  - name: the modes of the sources
    before: chmod 751 srv/salt/one/file && mkdir work/a
    sls: |
      @ROOT@/work/a:
        file.recurse:
          - source: [salt://gone, salt://one, salt://site]
          - file_mode: keep
  - name: arguments for each file
    before: mkdir work/a work/b && echo old > work/a/file && echo old > work/b/file
    sls: |
      @ROOT@/work/a:
        file.recurse:
          - source: salt://one
          - replace: False
          - file_mode: 600
      @ROOT@/work/b:
        file.recurse:
          - source: salt://one
          - show_changes: False
          - makedirs: True
  - name: a folder where a file goes
    before: mkdir -p work/a/file work/b/file
    sls: |
      @ROOT@/work/a:
        file.recurse:
          - source: salt://one
      @ROOT@/work/b:
        file.recurse:
          - source: salt://one
          - clean: True
  - name: clean one
    before: mkdir work/a && cp srv/salt/one/file work/a && touch work/a/stray work/a/local.conf work/a/required
    sls: |
      @ROOT@/work/a/required:
        file.managed
      @ROOT@/work/a:
        file.recurse:
          - source: salt://one
          - clean: True
          - exclude_pat: '*.conf'
          - require:
            - file: @ROOT@/work/a/required
  - name: a whole tree
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/site:
          file.recurse: [source: salt://site, user: daemon, dir_mode: 750, file_mode: 640]
    run: [mkdir -p work/site/css/old, sh applied]
  - name: chosen by patterns and depth
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/a:
          file.recurse: [source: salt://site, include_pat: '*.css', exclude_pat: 'E@old/']
        @ROOT@/work/b:
          file.recurse: [source: salt://site, maxdepth: 0, exclude_pat: ['*.txt', '*.md']]
    run: [mkdir work, sh applied]
  - name: clean many
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/site:
          file.recurse: [source: salt://site, clean: True, maxdepth: 1]
    run:
      - mkdir -p work/site/junk/deep && cd work/site && touch stray junk/deep/file css
      - sh applied
  - name: empty folders
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/a:
          file.recurse: [source: salt://one, include_empty: True, clean: True]
        @ROOT@/work/b:
          file.recurse: [source: salt://one]
    run: [mkdir -p work/a work/b srv/salt/one/empty, sh applied]
  - name: empty folders in a new one
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/a:
          file.recurse: [source: salt://one, include_empty: True]
    run: [mkdir -p work srv/salt/one/empty, sh applied]
  - name: merged sources
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/a:
          file.recurse: [source: [salt://site2, salt://site], merge: True, maxdepth: 0]
    run: [mkdir work, sh applied, cat work/a/index.html]
  - name: links
    files:
      srv/salt/tree.sls: |
        @ROOT@/work/kept:
          file.recurse: [source: salt://site, keep_symlinks: True, clean: True, user: daemon, maxdepth: 1]
        @ROOT@/work/copied:
          file.recurse: [source: salt://site, maxdepth: 1]
    run:
      - mkdir work && cd srv/salt/site && mkdir empty && ln -s index.html home && ln -s css style && ln -s empty nothing
      - sh applied
  - name: links in place of files
    files:
      srv/salt/tree.sls: |
        {% for force in [false, true] %}
        @ROOT@/work/{{ force }}:
          file.recurse: [source: salt://one, keep_symlinks: True, force_symlinks: {{ force }}]
        {% endfor %}
    run:
      - mkdir -p work/True work/False && touch work/True/link work/False/link && ln -s file srv/salt/one/link
      - sh applied
  - name: odd names
    files:
      srv/salt/odd/a b é: "1\n"
      srv/salt/odd/.hidden: "2\n"
      srv/salt/odd/100%#: "3\n"
      srv/salt/tree.sls: |
        @ROOT@/work/a:
          file.recurse: [source: salt://odd]
    run: [mkdir work, sh applied]
