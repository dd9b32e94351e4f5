# The git states, on the repository that the fixture describes.
fixture: git.sh
files:
  clones: |
    mkdir -p /srv/out
    for name; do git clone -q /srv/origin "/srv/out/$name"; done
  show: |
    for folder in /srv/out/*; do
      echo "$folder:" $(git -C "$folder" rev-parse --short HEAD) $(git -C "$folder" status -sb) $(git -C "$folder" tag)
    done
  srv/salt/each.jinja: |
    {% macro each(function, cases) %}
    {% for name, arguments in cases.items() %}
    {{ name }}:
      git.{{ function }}:
        {% for key, value in dict({'name': '/srv/origin', 'target': '/srv/out/' ~ name}, **arguments).items() %}
        - {{ key }}: {{ value | json }}
        {% endfor %}
    {% endfor %}
    {% endmacro %}
cases:
  - name: new clones
    before: mkdir -p /srv/out/taken && touch /srv/out/taken/file
    sls: |
      {% from 'each.jinja' import each %}
      {% load_yaml as cases %}
      plain: {}
      moved: {rev: side}
      branch: {rev: side, branch: side, remote: up}
      annotated: {rev: v1}
      named: {rev: v2, branch: release}
      taken: {force_clone: True}
      missing: {rev: nowhere}
      shallow head: {depth: 1}
      relative: {target: here}
      odd: {force_reset: sometimes}
      insecure: {https_user: me}
      {% endload %}
      {{ each('latest', cases) }}
    run: sh show

  - name: updates
    before:
      - sh clones head branch switched created held pinned tagged
      - git -C /srv/out/switched branch -q side v1
      - git -C /srv/out/pinned reset -q --hard v1; git -C /srv/out/tagged reset -q --hard v1
      - cd /srv/origin && advance c && git rev-parse HEAD
    sls: |
      {% from 'each.jinja' import each %}
      {% load_yaml as cases %}
      head: {}
      branch: {rev: master}
      switched: {rev: side, branch: side}
      created: {rev: side, branch: mine}
      held: {rev: master, update_head: False}
      pinned: {rev: {{ salt.git.revision('/srv/origin', 'master~')[:9] | json }}}
      tagged: {rev: v2}
      {% endload %}
      {{ each('latest', cases) }}
    run: sh show

  - name: local work
    before:
      - sh clones diverged forced advised dirty purged spared behind discarded
      - cd /srv/out; for it in diverged forced; do (cd $it; advance own); done
      - cd /srv/out; for it in behind discarded; do git -C $it reset -q --hard v2; done
      - cd /srv/out; for it in dirty purged spared behind discarded; do echo edit >> $it/a; done
      - mkdir /srv/out/full; touch /srv/out/full/file
    sls: |
      {% from 'each.jinja' import each %}
      {% load_yaml as cases %}
      diverged: {}
      forced: {rev: master, force_reset: True}
      advised: {rev: side}
      dirty: {}
      purged: {force_reset: True}
      spared: {force_reset: remote-changes}
      behind: {}
      discarded: {force_reset: remote-changes}
      full: {}
      {% endload %}
      {{ each('latest', cases) }}
    run: sh show

  - name: rewritten history
    before:
      - sh clones forced
      - cd /srv/origin && git reset -q --hard v2 && advance other
    sls: |
      {% from 'each.jinja' import each %}
      {{ each('latest', {'forced': {'rev': 'master', 'force_fetch': True, 'force_reset': True}}) }}
    run: sh show

  - name: as a user
    before: chown -R ann /srv/origin
    sls: |
      /srv/origin:
        git.latest: [{target: /srv/ann/site}, {user: ann}, {rev: v2}]
      user.name:
        git.config_set: [{value: Ann}, {user: ann}, {global: True}]
    run: [stat -c %U /srv/ann/site/a /srv/ann/site/.git/HEAD, cat /srv/ann/.gitconfig]

  - name: bare
    sls: |
      {% from 'each.jinja' import each %}
      {{ each('latest', {'bare': {'bare': True}, 'mirror': {'mirror': True}, 'both': {'bare': True, 'rev': 'v1'}}) }}
    run: git -C /srv/out/mirror for-each-ref

  - name: detached
    before: sh clones existing
    sls: |
      {% from 'each.jinja' import each %}
      {% load_yaml as cases %}
      branch: {rev: side}
      tag: {rev: v2, hard_reset: True}
      existing: {rev: {{ salt.git.revision('/srv/origin', 'v2') }}}
      {% endload %}
      {{ each('detached', cases) }}
    run: sh show

  - name: cloned and present
    before: [sh clones existing, mkdir /srv/full /srv/taken, touch /srv/full/file /srv/taken/file]
    sls: |
      {% from 'each.jinja' import each %}
      {{ each('cloned', {'plain': {}, 'branch': {'branch': 'side'}, 'existing': {'branch': 'side'}}) }}
      /srv/bare:
        git.present: [{shared: group}]
      /srv/split:
        git.present: [{bare: False}, {separate_git_dir: /srv/split.git}]
      /srv/full:
        git.present: []
      /srv/taken:
        git.present: [{force: True}]
    run: [sh show, git -C /srv/bare config core.sharedRepository, cat /srv/split/.git]

  - name: settings
    before: cd /srv/origin; for it in 1 2 3; do git config --add many.one $it; git config --add many.two $it; done
    sls: |
      core.bare:
        git.config_set: [{value: 'false'}, {repo: /srv/origin}]
      new.flag:
        git.config_set: [{value: True}, {repo: /srv/origin}]
      many.three:
        git.config_set: [{multivar: [a, 2]}, {global: True}]
      no.place:
        git.config_set: [{value: 1}]
      many.one:
        git.config_unset: [{repo: /srv/origin}, {value_regex: '[12]'}, {all: True}]
      many.two:
        git.config_unset: [{repo: /srv/origin}]
      many.none:
        git.config_unset: [{repo: /srv/origin}]
    run: [git -C /srv/origin config --get-regexp '^(many|new)']
