# The git functions, on the repository that the fixture describes.
fixture: git.sh
files:
  .gitconfig: "[user]\nname = tests\nemail = tests@localhost\n"
  # One process for many calls, as Salt takes a second to start.
  srv/salt/say.jinja: |
    {% macro say(function) %}{{ function }}: {{ salt['git.' ~ function](*varargs, **kwargs) | json }}{% endmacro %}
cases:
  - name: reading
    before: cd /srv/origin; echo more >> a; touch new staged; git add staged; git rm -q b
    template: |
      {% from 'say.jinja' import say %}{% set at = '/srv/origin' %}
      {{ say('current_branch', at) }}
      {{ say('describe', at, 'v1') }}
      {{ say('revision', at, 'side', short=True) }}
      {{ say('rev_parse', at, 'HEAD', opts='--abbrev-ref') }}
      {{ say('list_branches', at) }}
      {{ say('list_tags', at) }}
      {{ say('status', at) }}
      {{ say('diff', at, 'v1', 'v2') }}
      {{ say('diff', at, cached=True, opts='--stat', paths='b') }}
      {{ say('merge_base', at, refs='master,side') }}
      {{ say('merge_base', at, refs=['side', 'master'], is_ancestor=True, ignore_retcode=True) }}
      {{ say('merge_tree', at, 'master', 'side') }}
      {{ say('symbolic_ref', at, 'HEAD') }}
      {{ say('remote_refs', at, tags=True) }}
      {{ say('is_worktree', at) }}

  - name: changing
    before: echo text > /srv/origin/c
    template: |
      {% from 'say.jinja' import say %}{% set at = '/srv/origin' %}
      {{ say('add', at, 'c') }}
      {% do salt.git.commit(at, 'Add c') %}
      {{ say('rm', at, 'b') }}
      {% do salt.git.stash(at) %}
      {{ say('tag', at, 'v3', message='Three') }}
      {{ say('tag', at, 'v2', opts='-d') }}
      {{ say('branch', at, 'copy') }}
      {{ say('checkout', at, 'side') }}
      {% do salt.git.rebase(at) %}
      {% do salt.git.checkout(at, 'copy') %}
      {% do salt.git.merge(at, 'side', opts='--ff-only') %}
      {{ say('archive', at, '/srv/out.tar', git_opts='-c tar.umask=022') }}
      {% do salt.git.reset(at, opts=['--hard', 'v1']) %}
      {{ say('init', '/srv/new', bare=True) }}
    run: [tar tf /srv/out.tar, git -C /srv/origin log --format=%s side, git -C /srv/origin tag -n, ls /srv/origin]

  - name: remotes
    run:
      - salt-call --local git.clone /srv/copy /srv/origin
      - cd /srv/origin && advance c && git tag v3 && git branch third
      - salt-call --local --out=json git.fetch /srv/copy origin
      - salt-call --local --out=json git.ls_remote /srv/copy ref=side
      - salt-call --local git.pull /srv/copy opts=--quiet
      - salt-call --local git.push /srv/copy origin master:pushed
      - git -C /srv/origin rev-parse pushed
      - salt-call --local --out=json git.remote_set /srv/copy https://localhost/a remote=web https_user=me https_pass=p@ss push_url=/srv/b
      - salt-call --local --out=json git.remotes /srv/copy redact_auth=False
      - salt-call --local git.remote_get /srv/copy remote=none
      - salt-call --local git.list_branches /srv/copy remote=True | grep -c third

  - name: settings and worktrees
    template: |
      {% from 'say.jinja' import say %}{% set at = '/srv/origin' %}
      {{ say('config_set', 'a.b', multivar='1,2', cwd=at) }}
      {{ say('config_set', 'a.b', '-3', cwd=at, add=True) }}
      {{ say('config_get', 'a.b', at) }}
      {{ say('config_unset', 'a.b', '2', at) }}
      {{ say('config_get_regexp', '^a\\.', cwd=at) }}
      {{ say('config_get', 'user.name', global=True) }}
      {{ say('config_get', 'a.none', at, ignore_retcode=True) }}
      {% do salt.git.worktree_add(at, '/srv/second') %}
      {% do salt.git.worktree_add(at, '/srv/third', 'v2', detach=True) %}
      {{ say('is_worktree', '/srv/second') }}
      {{ say('worktree_rm', '/srv/second') }}
      {{ say('list_worktrees', at, all=True) }}
      {% do salt.git.worktree_prune(at) %}
      {{ say('list_worktrees', at, stale=True) }}
