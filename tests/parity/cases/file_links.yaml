cases:
  - name: new links
    sls: |
      @ROOT@/work/a:
        file.symlink:
          - target: ../nowhere
      @ROOT@/work/b:
        file.symlink:
          - target: @ROOT@/work
          - user: www-data
      @ROOT@/work/c:
        file.symlink:
          - target: a
          - group: daemon
          - follow_symlinks: False
  - name: a link that points elsewhere
    before: cd work && mkdir old && ln -s old a && ln -s ./new/ b && ln -s ../new c
    sls: |
      {% for name in 'abc' %}
      @ROOT@/work/{{ name }}:
        file.symlink:
          - target: new
      {% endfor %}
  - name: the owner of a link
    before: cd work && for name in a b c; do ln -s x $name; done && chown -h daemon:www-data b c
    sls: |
      @ROOT@/work/a:
        file.symlink:
          - target: x
          - user: daemon
          - group: www-data
      @ROOT@/work/b:
        file.symlink:
          - target: x
      @ROOT@/work/c:
        file.symlink:
          - target: y
          - inherit_user_and_group: True
  - name: faults before a link is made
    sls: |
      @ROOT@/work/a:
        file.symlink:
          - target: x
          - user: no-such-user
      relative:
        file.symlink:
          - target: x
          - group: no-such-group
  - name: folders above a link
    sls: |
      @ROOT@/work/none/a:
        file.symlink:
          - target: x
      @ROOT@/work/made/here/a:
        file.symlink:
          - target: x
          - makedirs: True
          - user: daemon
          - mode: 750
  - name: something in the way of a link
    before: cd work && touch file forced atomic && mkdir folder full && touch full/file && mkfifo pipe
    sls: |
      {% for name, how in [('file', none), ('folder', none), ('pipe', none), ('forced', 'force'), ('atomic', 'atomic'), ('full', 'force')] %}
      @ROOT@/work/{{ name }}:
        file.symlink:
          - target: x
          {% if how %}- {{ how }}: True{% endif %}
      {% endfor %}
  - name: backups of what is in the way
    before: cd work && for name in a c d e taken lost; do echo $name > $name; done && mkdir b && touch b/file
    sls: |
      {% for name, backup, force in [('a', 'a.old', false), ('b', '@ROOT@/work/b.old', false), ('c', 'taken', false), ('d', 'lost', true), ('e', 'sub/e', true)] %}
      @ROOT@/work/{{ name }}:
        file.symlink:
          - target: x
          - backupname: {{ backup }}
          - force: {{ force }}
          - disallow_copy_and_unlink: {{ name == 'a' }}
      {% endfor %}
  - name: hard links
    before: cd work && echo new > original && echo old > other && ln other linked && touch plain forced
    sls: |
      {% for name in ['new', 'linked', 'plain', 'forced', 'none/a', 'made/a'] %}
      @ROOT@/work/{{ name }}:
        file.hardlink:
          - target: @ROOT@/work/original
          - force: {{ name == 'forced' }}
          - makedirs: {{ name == 'made/a' }}
          - dir_mode: 700
      {% endfor %}
    run: stat -c %h work/original work/other
  - name: hard links that cannot be
    before: mkdir work/folder && touch work/file
    sls: |
      {% for name, target in [('a', '@ROOT@/work/gone'), ('b', '@ROOT@/work/folder'), ('folder', '@ROOT@/work/file'), ('c', 'file')] %}
      @ROOT@/work/{{ name }}:
        file.hardlink:
          - target: {{ target }}
      {% endfor %}
