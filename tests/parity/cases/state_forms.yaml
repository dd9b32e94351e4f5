# Arguments as templates leave them: false or empty for "none", and others that no state knows.
files:
  srv/salt/page: "{{ greeting|default('plain') }}\n"
  srv/salt/odd/a b&c=50%25#x: "one\n"
cases:
  - name: false for text
    before: mkdir -p work
    sls: |
      @ROOT@/work/plain:
        file.managed: [source: salt://page, template: False, source_hash: False, encoding: False, check_cmd: False, backup: False]
      @ROOT@/work/empty:
        file.managed: [source: salt://page, template: {}, source_hash: [], defaults: '', user: '', group: '']
      echo text:
        cmd.run: [cwd: False, shell: False, timeout: False, env: []]
  - name: empty for a dict
    before: mkdir -p work; touch work/block work/end
    sls: |
      @ROOT@/work/end:
        file.append: [source: salt://page, defaults: [], context: '', source_hash: False]
      @ROOT@/work/block:
        file.blockreplace: [source: salt://page, defaults: False, context: [], append_if_not_found: True, backup: False]
  - name: no mode for new folders
    before: mkdir -p work
    sls: |
      @ROOT@/work/a/file:
        file.managed: [contents: x, mode: 600, makedirs: True, dir_mode: '']
      @ROOT@/work/b/file:
        file.managed: [contents: x, mode: 600, makedirs: True, dir_mode: False]
  - name: invented arguments
    before: mkdir -p work
    sls: |
      @ROOT@/work/folder:
        file.directory: [dirmode: 700, make_dirs: True, owner: nobody, required_in: [file: other]]
      @ROOT@/work/file:
        file.managed: [contents: 1.50, dirmode: 700, owner: nobody, show_diff: False, force: True]
      @ROOT@/work/link:
        file.symlink: [target: file, owner: nobody, make_dirs: True]
      @ROOT@/work/gone:
        file.absent: [force: True, recurse: True]
      echo text:
        cmd.run: [user: nobody, quiet: True]
  - name: clean spares what is required of it
    before: mkdir -p work/conf/deep; touch work/conf/stray
    sls: |
      @ROOT@/work/conf:
        file.directory: [clean: True]
      sites:
        file.managed:
          - names: [@ROOT@/work/conf/one, @ROOT@/work/conf/deep/two]
          - contents: x
          - require_in: [file: @ROOT@/work/conf]
      link:
        file.symlink: [name: @ROOT@/work/conf/three, target: one, require_in: [@ROOT@/work/conf]]
  - name: names that look like URLs
    before: mkdir -p work
    sls: |
      @ROOT@/work/odd:
        file.recurse: [source: salt://odd]
  - name: one target in two spellings
    before: mkdir -p work; ln -s ./a/../b/ work/link; ln -s //b work/slashes
    sls: |
      @ROOT@/work/link:
        file.symlink: [target: b]
      @ROOT@/work/slashes:
        file.symlink: [target: /b]
  - name: numbers for text
    before: mkdir -p work; printf 'version 1\nport 80\n' > work/conf
    sls: |
      replace:
        file.replace: [name: @ROOT@/work/conf, pattern: port 80, repl: 8080, backup: False]
      append:
        file.append: [name: @ROOT@/work/conf, text: [1.5, True]]
      contents:
        file.managed: [name: @ROOT@/work/numbers, contents: [1, 2.0, null], user: 65534, group: 0, mode: 0640]
  - name: module.wait passes m_name on as name
    sls: |
      cause: test.succeed_with_changes
      effect: {module.wait: [name: group.info, m_name: root, watch: [cause]]}
