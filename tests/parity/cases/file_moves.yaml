files:
  tree: |
    cd work && mkdir -p tree/sub && echo x > tree/file && echo y > tree/sub/inner && ln -s file tree/link
    echo z > file && chmod 750 tree && chmod 604 tree/file && chmod 640 file && chown -hR daemon:daemon tree file
cases:
  - name: absent
    before: [sh tree, cd work && mkdir kept && touch kept/file && ln -s kept link && ln -s gone broken]
    sls: |
      {% for name in ['file', 'tree/', 'link', 'broken', 'gone', 'gone/deeper', 'kept/*'] %}
      @ROOT@/work/{{ name }}:
        file.absent
      {% endfor %}
      relative:
        file.absent
  - name: exists and missing
    before: cd work && touch file && ln -s gone broken
    sls: |
      {% for function in ['exists', 'missing'] %}{% for name in ['file', 'broken', 'gone', ''] %}
      {{ function }} {{ name }}:
        file.{{ function }}:
          - name: @ROOT@/work/{{ name }}
      {% endfor %}{% endfor %}
  - name: touch
    before: echo x > work/held && mkdir work/folder && touch -d @1000 work/held
    sls: |
      {% for name in ['new', 'held', 'folder', 'none/file'] %}
      @ROOT@/work/{{ name }}:
        file.touch
      {% endfor %}
      @ROOT@/work/a/b/file:
        file.touch:
          - makedirs: True
      relative:
        file.touch
    run: find work/held -mmin -60
  - name: touch with times
    sls: |
      @ROOT@/work/a:
        file.touch:
          - atime: 1000
          - mtime: '2000'
      @ROOT@/work/b:
        file.touch:
          - mtime: 3000.5
    run: stat -c %.1Y work/a work/b
  - name: copy a file
    before: sh tree
    sls: |
      @ROOT@/work/a:
        file.copy:
          - source: @ROOT@/work/file
      @ROOT@/work/b:
        file.copy:
          - source: @ROOT@/work/tree/link
          - user: www-data
          - mode: 600
  - name: copy a folder
    before: [sh tree, touch -d @1000 work/tree/sub/inner work/tree/sub]
    sls: |
      @ROOT@/work/a:
        file.copy:
          - source: @ROOT@/work/tree
          - user: www-data
          - group: daemon
          - mode: 755
    run: stat -c %Y work/a/sub work/a/sub/inner
  - name: copy with the mode preserved
    before: [sh tree, chown -hR root:root work]
    sls: |
      {% for source in ['file', 'tree'] %}
      @ROOT@/work/{{ source }}.copy:
        file.copy:
          - source: @ROOT@/work/{{ source }}
          - preserve: True
          - user: nobody
          - mode: 777
      {% endfor %}
  - name: copy over something
    before: [sh tree, cd work && echo old > a && echo old > b && mkdir c d && touch c/old d/old]
    sls: |
      {% for name, source in [('a', 'file'), ('b', 'file'), ('c', 'file'), ('d', 'tree')] %}
      @ROOT@/work/{{ name }}:
        file.copy:
          - source: @ROOT@/work/{{ source }}
          - force: {{ name != 'a' }}
      {% endfor %}
  - name: copy into folders
    before: [sh tree, mkdir work/into]
    sls: |
      @ROOT@/work/into:
        file.copy:
          - source: @ROOT@/work/file
          - subdir: True
      @ROOT@/work/none/a:
        file.copy:
          - source: @ROOT@/work/file
      @ROOT@/work/made/a:
        file.copy:
          - source: @ROOT@/work/file
          - makedirs: True
          - user: daemon
      @ROOT@/work/given/a:
        file.copy:
          - source: @ROOT@/work/file
          - makedirs: True
          - dir_mode: 711
  - name: copy with faults
    before: sh tree
    sls: |
      @ROOT@/work/a:
        file.copy:
          - source: @ROOT@/work/gone
      @ROOT@/work/b:
        file.copy:
          - source: @ROOT@/work/file
          - user: no-such-user
      relative:
        file.copy:
          - source: @ROOT@/work/file
  - name: rename
    before: [sh tree, ln -s gone work/broken]
    sls: |
      {% for name in ['file', 'tree', 'broken', 'gone'] %}
      @ROOT@/work/{{ name }}.moved:
        file.rename:
          - source: @ROOT@/work/{{ name }}
      {% endfor %}
  - name: rename over something
    before: [sh tree, cd work && echo one > one && echo two > two && echo old > a && echo old > b && mkdir c && touch c/old d]
    sls: |
      {% for name, source in [('a', 'one'), ('b', 'two'), ('c', 'file'), ('d', 'tree')] %}
      @ROOT@/work/{{ name }}:
        file.rename:
          - source: @ROOT@/work/{{ source }}
          - force: {{ name != 'a' }}
      {% endfor %}
  - name: rename into folders, with variables
    before: cd work && touch a b '$UNSET'
    sls: |
      @ROOT@/work/none/a:
        file.rename:
          - source: @ROOT@/work/a
      $HOME/work/made/b:
        file.rename:
          - source: ~/work/b
          - makedirs: True
      ${HOME}/work/c:
        file.rename:
          - source: $HOME/work/$UNSET
  - name: cached from the file server
    files:
      srv/salt/motd: "x\n"
    before: echo x > work/local
    sls: |
      salt://motd:
        file.cached
      salt://gone:
        file.cached
      @ROOT@/work/local:
        file.cached:
          - source_hash: {{ 'x\n' | sha256 }}
      @ROOT@/work/gone:
        file.cached
      salt://never:
        file.not_cached
      @ROOT@/work/other:
        file.not_cached
