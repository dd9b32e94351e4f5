fixture: dnf.sh
config: |
  grains: {os: Rocky, os_family: RedHat, osarch: x86_64, osmajorrelease: 9}
cases:
  - name: version order
    files:
      srv/salt/calls.jinja: |
        {% for pair in '1.0 1.0|1.0 1.00|1.0 1.0-5|1.0~rc1 1.0|1.0a 1.0|1.10 1.9|1:0.1 2.0|0:1 1|1.a 1.1
           |1.0-1.el9 1.0-1.el10|1_0 1.0|1.A 1.a|1.0.1 1.0|2-1 10-1'.split('|') -%}
        {{ pair.split()|join(' ') }}: {{ salt['pkg.version_cmp'](*pair.split()) }}
        {% endfor -%}
        {{ salt['pkg.version_cmp']('1:1.0', '2.0', ignore_epoch=True) }}
    run: &calls salt-call --local slsutil.renderer salt://calls.jinja default_renderer=jinja

  - name: functions
    before: cd /srv/rpm/stable; rpm -i alpha-1.0.rpm beta-2.0.rpm dated-1.0.rpm python3*.rpm 2>/dev/null
    files:
      srv/salt/calls.jinja: |
        {% macro show(function) %}{{ function }} {{ varargs|join(' ') }}: {{ salt['pkg.' ~ function](*varargs, **kwargs)|json }}{% endmacro -%}
        {{ show('list_pkgs') }}
        {{ show('version', 'dated', 'none') }}
        {{ show('refresh_db') }}
        {{ show('latest_version', 'alpha', 'beta', 'gamma', 'none', refresh=False) }}
        {{ show('latest_version', 'gamma', refresh=False, enablerepo='testing') }}
        {{ show('list_upgrades', False) }}
        {{ show('list_repo_pkgs', 'gam*', 'none') }}
        {{ show('list_repo_pkgs', 'gamma', byrepo=True, fromrepo='stable,testing') }}
        {{ show('owner', '/opt/alpha', '/etc') }}
        {{ show('file_list', 'alpha', 'none') }}
        {{ show('normalize_name', 'alpha.noarch') }}
        {{ show('normalize_name', 'alpha.i686') }}
        {{ show('info_installed', 'dated', 'none', attr='version,epoch,arch') }}
        {{ show('info_installed', 'alpha', attr='summary', all_versions=True) }}
        {{ show('install', pkgs=[{'gamma': '1.0-1'}, {'delta': '1.0-1'}]) }}
        {{ show('hold', 'gamma') }}
        {{ show('list_holds') }}
        {{ show('list_holds', full=False) }}
        {{ show('upgrade', refresh=False, exclude='delta') }}
        {{ show('unhold', pkgs=['gamma', 'alpha']) }}
        {{ show('upgrade', 'gamma', refresh=False) }}
        {{ show('purge', 'd*') }}
    normalise: [time]
    run:
      - *calls
      - salt-call --local pkg.info_installed beta | sed '/_time_t/,+1d'

  - name: installed
    before: cd /srv/rpm/stable; rpm -i beta-2.0.rpm dated-1.0.rpm 2>/dev/null; mkdir -p @ROOT@/srv/salt; cp ../vendor/product-1.0.rpm @ROOT@/srv/salt
    sls: |
      several:
        pkg.installed:
          - pkgs: [{alpha: '<2'}, {beta: '1.0'}, {dated: 1.0-1}, {delta: 1.*}]
      gamma:
        pkg.installed:
          - fromrepo: testing
      file:
        pkg.installed:
          - sources: [{product: 'salt://product-1.0.rpm'}]
      alpha.noarch: pkg.installed
      no plugin:
        pkg.installed:
          - name: dated
          - hold: True
    run: &list rpm -qa 2>/dev/null | sort

  - name: holds
    before: cd /srv/rpm/stable; rpm -i beta-1.0.rpm gamma-1.0.rpm delta-1.0.rpm python3*.rpm 2>/dev/null; printf '%s-0:1.0-1.*\n' beta gamma delta > /etc/dnf/plugins/versionlock.list
    sls: |
      alpha:
        pkg.installed:
          - version: 1.0-1
          - hold: True
          - refresh: False
      beta:
        pkg.installed:
          - version: 2.0-1
          - update_holds: True
          - refresh: False
      gamma:
        pkg.installed:
          - version: 2.0-1
          - refresh: False
      delta: pkg.unheld
    run:
      - *list
      - grep '^[a-z]' /etc/dnf/plugins/versionlock.list

  - name: latest, uptodate and removed
    before: cd /srv/rpm/stable; rpm -i alpha-1.0.rpm beta-1.0.rpm gamma-1.0.rpm dated-1.0.rpm 2>/dev/null
    sls: |
      several:
        pkg.latest:
          - pkgs: [alpha, dated]
          - refresh: False
      gone:
        pkg.removed:
          - pkgs: [{gamma: 1.0-1}, none]
      everything: pkg.uptodate
    run: *list
