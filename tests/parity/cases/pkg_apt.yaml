fixture: apt.sh
cases:
  - name: version order
    files:
      srv/salt/calls.jinja: |
        {% for pair in '1.0 1.0|1.0 1.00|1.0 1.0-0|1.0~rc1 1.0|1.0~~ 1.0~|1.0a 1.0+|1.0a 1.0|1.10 1.9
           |1:0.1 2.0|0:1 1|1.0-1 1.0-1+b1|1.0-2-1 1.0-10|1.0-1~bpo1 1.0-1|1.0. 1.0|1.A 1.a|2.* 2.0
           |99999999999999999999999 99999999999999999999998|1:2:3 1:2.3|x:1 1|1.0- 1.0|1: 1'.split('|') -%}
        {{ pair.split()|join(' ') }}: {{ salt['pkg.version_cmp'](*pair.split()) }}
        {% endfor -%}
        {{ salt['pkg.version_cmp']('1:1.0', '2.0', ignore_epoch=True) }} {{ salt['pkg.version_cmp']('', '0') }}
    run: &calls salt-call --local slsutil.renderer salt://calls.jinja default_renderer=jinja

  - name: questions
    before: |
      cd /srv/apt/pool; apt-get update >/dev/null
      dpkg -i alpha_1.0-1.deb beta_2.0-1.deb delta_1.0-1.deb dated_1.0-1.deb foreign_1.0-1.deb >/dev/null
      dpkg -r delta >/dev/null; echo beta hold | dpkg --set-selections
    files:
      srv/salt/calls.jinja: |
        {% macro show(function) %}{{ function }} {{ varargs|join(' ') }}: {{ salt['pkg.' ~ function](*varargs, **kwargs)|json }}{% endmacro -%}
        {{ show('list_pkgs') }}
        {{ show('list_pkgs', True) }}
        {{ show('list_pkgs', removed=True) }}
        {{ show('version', 'alpha') }}
        {{ show('version', 'none') }}
        {{ show('version', 'alpha', 'none', 'foreign:s390x', versions_as_list=True) }}
        {{ show('version', 'al*') }}
        {{ show('version') }}
        {{ show('latest_version', 'alpha') }}
        {{ show('available_version', 'alpha', 'beta', 'gamma', 'none', 'web-server', refresh=False) }}
        {{ show('latest_version', 'beta', refresh=False, show_installed=True) }}
        {{ show('latest_version') }}
        {{ show('upgrade_available', 'alpha') }}
        {{ show('upgrade_available', 'beta') }}
        {{ show('list_upgrades', False) }}
        {{ show('list_repo_pkgs', 'alpha', 'dated', 'none') }}
        {{ show('list_repo_pkgs', 'gam*') }}
        {{ show('get_selections') }}
        {{ show('get_selections', 'a*', 'hold') }}
        {{ show('owner', '/etc/alpha.conf') }}
        {{ show('owner', '/etc/beta.conf', '/none') }}
        {{ show('file_list', 'alpha', 'beta') }}
        {{ show('normalize_name', 'alpha:all') }}
        {{ show('normalize_name', 'alpha:s390x') }}
        {{ show('refresh_db', 3600) }}
        {{ salt['pkg.list_repo_pkgs']()['beta']|sort }}
    normalise: [time]
    run:
      - *calls
      - salt-call --local pkg.info_installed alpha delta

  - name: functions that change things
    files:
      srv/salt/calls.jinja: |
        {% macro show(function) %}{{ function }} {{ varargs|join(' ') }}: {{ salt['pkg.' ~ function](*varargs, **kwargs)|json }}{% endmacro -%}
        {{ show('install', 'alpha', refresh=True, version='1.0-1') }}
        {{ show('install', 'server,dated') }}
        {{ show('install', pkgs=['dated', {'beta': '<2'}, {'gamma': '1.*'}]) }}
        {{ show('install', 'dated', reinstall=True) }}
        {{ show('install', 'delta', downloadonly=True) }}
        {{ show('install', 'delta', only_upgrade=True) }}
        {{ show('install', sources=[{'product': '/srv/apt/pool/product_1.0-1.deb'}]) }}
        {{ show('hold', 'beta') }}
        {{ show('hold', pkgs=['beta', {'gamma': '1.0-1'}]) }}
        {{ show('unhold', pkgs=['gamma', 'alpha', 'none']) }}
        {{ show('upgrade') }}
        {{ show('upgrade', refresh=False, dist_upgrade=True) }}
        {{ show('remove', 'server') }}
        {{ show('autoremove', list_only=True) }}
        {{ show('autoremove', list_only=True, purge=True) }}
        {{ show('autoremove') }}
        {{ show('remove', 'none') }}
        {{ show('purge', pkgs=['server', 'prod*']) }}
    run:
      - *calls
      - salt-call --local pkg.install alpha 'version=">9"' 2>&1 | sed -n '/^Error running/,$p'

  - name: installed
    before: dpkg -i /srv/apt/pool/beta_1.0-1.deb >/dev/null
    sls: |
      alpha: pkg.installed
      beta: pkg.installed
      several:
        pkg.installed:
          - pkgs: [beta, {gamma: 1.0-1}, {delta: 1.0-1}, 'dated:all']
      server:
        pkg.installed:
          - install_recommends: False
      foreign:s390x: pkg.installed
      nothing:
        pkg.installed:
          - pkgs: []
      both:
        pkg.installed:
          - pkgs: [alpha]
          - sources: [{alpha: /alpha.deb}]
    run: &list dpkg-query --show --showformat '${Status} ${Package} ${Version}\n'

  - name: versions
    before: cd /srv/apt/pool; apt-get update >/dev/null; dpkg -i beta_2.0-1.deb gamma_2.0-1.deb delta_1.0-1.deb dated_1.0-1.deb >/dev/null
    sls: |
      alpha:
        pkg.installed:
          - version: '<2'
      glob:
        pkg.installed:
          - name: alpha
          - version: 1.*
      range:
        pkg.installed:
          - name: beta
          - version: '>=1.0, <3, !=2.5'
      newer will do:
        pkg.installed:
          - name: beta
          - version: 1.0-1
          - allow_updates: True
      downgrade:
        pkg.installed:
          - name: gamma
          - version: 1.0-1
      delta:
        pkg.installed:
          - version: latest
      without the epoch:
        pkg.installed:
          - name: dated
          - version: 1.0-1
      ignoring the epoch:
        pkg.installed:
          - name: dated
          - version: '<2'
          - ignore_epoch: True
      with the epoch:
        pkg.installed:
          - name: dated
          - version: '<2'
      library:
        pkg.installed:
          - version: '9'
    run: *list

  - name: failures
    sls: |
      none: pkg.installed
      web-server: pkg.installed
      unknown:
        pkg.latest:
          - pkgs: [alpha, none, neither]
      latest from a file:
        pkg.latest:
          - sources: [{alpha: /alpha.deb}]
      refresh:
        pkg.uptodate:
          - refresh: perhaps
    run: *list

  - name: one refresh for a run
    before:
      - echo 'APT::Update::Pre-Invoke {"echo refreshed >> /tmp/log";};' > /etc/apt/apt.conf.d/log
      - apt-get update >/dev/null; rm /tmp/log
    files:
      srv/salt/case.sls: |
        alpha:
          pkg.installed:
            - refresh: False
        first:
          cmd.run:
            - name: echo first >> /tmp/log
        beta: pkg.installed
        gamma: pkg.installed
        library: pkg.latest
        second:
          cmd.run:
            - name: echo second >> /tmp/log; dpkg -i /srv/apt/pool/extras_1.0-1.deb
        dated:
          pkg.installed:
            - refresh: True
            - cache_valid_time: 3600
        delta:
          pkg.installed:
            - refresh: True
    run:
      - salt-call --local state.apply case >/dev/null
      - cat /tmp/log

  - name: sources and releases
    before:
      - echo 'deb [trusted=yes] file:/srv/apt backports main' >> /etc/apt/sources.list
      - mkdir -p srv/salt; cp /srv/apt/pool/product_1.0-1.deb srv/salt; dpkg -i /srv/apt/pool/alpha_1.0-1.deb /srv/apt/pool/beta_1.0-1.deb >/dev/null
      - echo mine > /etc/alpha.conf; echo mine > /etc/beta.conf
    sls: |
      files:
        pkg.installed:
          - sources:
            - product: salt://product_1.0-1.deb
            - alpha: /srv/apt/pool/alpha_1.5-1.deb
      gamma:
        pkg.installed:
          - fromrepo: backports
      beta:
        pkg.installed:
          - version: 2.0-1
          - force_conf_new: True
      again:
        pkg.installed:
          - name: beta
          - reinstall: True
    run:
      - *list
      - cat /etc/alpha.conf /etc/beta.conf

  - name: holds
    before: cd /srv/apt/pool; dpkg -i beta_1.0-1.deb gamma_1.0-1.deb delta_1.0-1.deb library_1.0-1.deb extras_1.0-1.deb >/dev/null; apt-mark hold gamma delta extras
    sls: |
      alpha:
        pkg.installed:
          - version: 1.0-1
          - hold: True
      beta:
        pkg.installed:
          - hold: True
      gamma:
        pkg.installed:
          - version: 2.0-1
          - hold: True
          - update_holds: True
      delta:
        pkg.installed:
          - hold: False
      some are there:
        pkg.installed:
          - pkgs: [dated, library]
          - hold: True
      extras: pkg.unheld
    run: *list

  - name: held and unheld
    before: cd /srv/apt/pool; dpkg -i alpha_1.0-1.deb beta_1.0-1.deb gamma_1.0-1.deb >/dev/null; apt-mark hold gamma
    sls: |
      alpha: pkg.held
      only these:
        pkg.held:
          - pkgs: [alpha, beta]
          - replace: True
      none:
        pkg.held:
          - pkgs: []
    run:
      - *list
      - salt-call --local --out=json state.single pkg.unheld everything all=True | grep comment
      - *list

  - name: latest and uptodate
    before: cd /srv/apt/pool; dpkg -i alpha_1.0-1.deb beta_2.0-1.deb gamma_1.0-1.deb delta_1.0-1.deb >/dev/null
    sls: |
      alpha: pkg.latest
      several:
        pkg.latest:
          - pkgs: [gamma, beta, dated]
      everything: pkg.uptodate
    run: *list

  - name: removed and purged
    before: cd /srv/apt/pool; dpkg -i alpha_1.0-1.deb beta_1.0-1.deb gamma_1.0-1.deb delta_1.0-1.deb dated_1.0-1.deb extras_1.0-1.deb >/dev/null; dpkg -r delta >/dev/null; echo extras purge | dpkg --set-selections
    sls: |
      alpha: pkg.removed
      another version:
        pkg.removed:
          - name: beta
          - version: '>1.0-1'
      several:
        pkg.removed:
          - pkgs: [none, {dated: 1.0-1}]
      with configuration:
        pkg.purged:
          - pkgs: [gamma, delta]
      none: pkg.purged
      extras: pkg.installed
    run: *list

  - name: watching
    sls: |
      change: test.succeed_with_changes
      alpha:
        pkg.installed:
          - watch: [change]
      beta:
        pkg.removed:
          - watch: [change]
      gamma:
        pkg.unheld:
          - watch: [change]
