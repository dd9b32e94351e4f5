# Salt lists a folder in the file system's order, so none here holds two files or two folders that change.
files:
  tree: |
    mkdir -p work/top/sub/deep && cd work/top && echo x > file && echo y > sub/inner
    chmod 755 . sub sub/deep && chmod 644 file sub/inner
cases:
  - name: new folders
    sls: |
      @ROOT@/work/plain:
        file.directory
      @ROOT@/work/owned/:
        file.directory:
          - user: www-data
          - group: daemon
          - mode: 2750
      @ROOT@/work/both:
        file.directory:
          - dir_mode: 700
          - mode: 755
      @ROOT@/work/alias:
        file.directory:
          - owner: daemon
          - group: 33
  - name: makedirs
    sls: |
      @ROOT@/work/none/sub:
        file.directory
      @ROOT@/work/a/b/c:
        file.directory:
          - makedirs: True
          - user: daemon
          - mode: '0710'
      @ROOT@/work/d/e:
        file.directory:
          - makedirs: True
  - name: the folder alone changes
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - group: daemon
          - mode: 750
  - name: owners that do not exist
    before: mkdir work/held
    sls: |
      {% for name in ['new', 'held'] %}
      @ROOT@/work/{{ name }}:
        file.directory:
          - user: no-such-user
      {% endfor %}
  - name: bad arguments
    before: mkdir work/a
    sls: |
      relative:
        file.directory
      {% for arguments in [['recurse: user'], ['recurse: [owner]'], ['recurse: [ignore_files, ignore_dirs]'], ['clean: True', 'max_depth: 1']] %}
      bad {{ loop.index }}:
        file.directory:
          - name: @ROOT@/work/a
          {%- for argument in arguments %}
          - {{ argument }}
          {%- endfor %}
      {% endfor %}
  - name: recurse with everything
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: www-data
          - group: daemon
          - dir_mode: 750
          - file_mode: 640
          - recurse: [user, group, mode]
  - name: recurse with one mode for all
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - mode: 770
          - recurse: [mode]
  - name: recurse with the user alone
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - group: daemon
          - mode: 700
          - recurse: [user]
  - name: recurse without files
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - group: daemon
          - recurse: [group, ignore_files]
  - name: recurse without folders
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - file_mode: 600
          - recurse: [mode, ignore_dirs]
  - name: recurse in silence
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - recurse: [user, silent]
  - name: recurse to a depth
    before: sh tree
    sls: |
      {% for depth, user in [(0, 'nobody'), (1, 'daemon')] %}
      depth {{ depth }}:
        file.directory:
          - name: @ROOT@/work/top{{ '/sub' * depth }}
          - user: {{ user }}
          - max_depth: {{ depth }}
          - recurse: [user]
      {% endfor %}
  - name: recurse for the children only
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - children_only: True
          - recurse: [user]
  - name: recurse for an owner that is not given
    before: sh tree
    sls: |
      @ROOT@/work/top:
        file.directory:
          - group: daemon
          - recurse: [user, group]
  - name: recurse in a new folder
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - recurse: [user, group, mode]
          - clean: True
  - name: recurse past links
    before: mkdir -p work/top work/away && cd work && echo x > away/file && ln -s ../away top/folder && ln -s ../away/file top/link
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - mode: 700
          - recurse: [user, mode]
  - name: recurse through links
    before: mkdir -p work/top work/away && cd work && echo x > away/file && echo y > lone && ln -s ../away top/folder && ln -s ../lone top/link
    sls: |
      @ROOT@/work/top:
        file.directory:
          - user: daemon
          - mode: 700
          - follow_symlinks: True
          - recurse: [user, mode]
  - name: a link to a folder
    before: cd work && mkdir real other && ln -s real a && ln -s real b && ln -s other c && ln -s real d
    sls: |
      @ROOT@/work/a:
        file.directory:
          - user: daemon
          - mode: 700
      @ROOT@/work/b:
        file.directory:
          - allow_symlink: False
      @ROOT@/work/c:
        file.directory:
          - mode: 700
          - follow_symlinks: True
      @ROOT@/work/d:
        file.directory:
          - force: True
  - name: a file in the way
    before: cd work && for name in a b c d e taken; do echo $name > $name; done && mkdir -p full/sub
    sls: |
      @ROOT@/work/a:
        file.directory
      @ROOT@/work/b:
        file.directory:
          - force: True
      @ROOT@/work/c:
        file.directory:
          - backupname: @ROOT@/work/c.old
      @ROOT@/work/d:
        file.directory:
          - backupname: @ROOT@/work/taken
      @ROOT@/work/e:
        file.directory:
          - backupname: @ROOT@/work/full
          - force: True
  - name: clean a folder
    before: mkdir -p work/top/sub work/away && echo x > work/top/sub/inner && echo y > work/away/file && mkdir work/linked && ln -s ../away work/linked/link
    sls: |
      @ROOT@/work/top:
        file.directory:
          - clean: True
      @ROOT@/work/linked:
        file.directory:
          - clean: True
          - mode: 700
  - name: clean spares what is excluded
    before: cd work && mkdir a b && touch a/keep.conf a/stray b/x1 b/README b/stray
    sls: |
      @ROOT@/work/a:
        file.directory:
          - clean: True
          - exclude_pat: '*.conf'
      @ROOT@/work/b:
        file.directory:
          - clean: True
          - exclude_pat: ['E@^x\d', README]
  - name: clean spares what is required
    files:
      srv/salt/set/one: "1\n"
    before: mkdir -p work/top/whole work/top/set work/top/sub && cd work/top && touch whole/any set/stray sub/named && echo x > reversed && echo 1 > set/one
    sls: |
      @ROOT@/work/top:
        file.directory:
          - clean: True
          - require:
            - file: @ROOT@/work/top/sub/named
            - file: by id
            - file: @ROOT@/work/top/set
      @ROOT@/work/top/sub/named:
        file.managed
      by id:
        file.directory:
          - name: @ROOT@/work/top/whole
      @ROOT@/work/top/set:
        file.recurse:
          - source: salt://set
      @ROOT@/work/top/reversed:
        file.managed:
          - contents: x
          - require_in:
            - file: @ROOT@/work/top
