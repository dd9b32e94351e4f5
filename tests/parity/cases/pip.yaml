# The pip and virtualenv states and functions, on the wheels that the fixture makes.
fixture: pip.sh
files:
  pip: /srv/env/bin/python -m pip "$@"
  srv/salt/requirements.txt: "alpha==1.5\n"
cases:
  - name: packages
    sls: |
      several:
        pip.installed: [{bin_env: /srv/env}, {pkgs: ['alpha >= 1.0, < 2', big.tool]}]
      alpha=1:
        pip.installed: [{bin_env: /srv/env}]
      nowhere:
        pip.installed: [{bin_env: /srv/none}]
      nobody's:
        pip.installed: [{name: alpha}, {bin_env: /srv/env}, {user: ghost}]
    run: sh pip freeze

  - name: upgraded and removed
    before: sh pip install -q alpha==1.0 leaf
    sls: |
      alpha>=1.5:
        pip.installed: [{bin_env: /srv/env/bin/python}, {upgrade: True}]
      leaf:
        pip.removed: [{bin_env: /srv/env}]
    run: sh pip freeze

  - name: requirements
    # Salt takes pip's line about where it looks for a change.
    before: [sed -i /find-links/d /etc/pip.conf, chown -R ann /srv/env]
    run:
      - sh pip install -q /srv/wheels/leaf-*
      - echo leaf > srv/salt/requirements.txt
      - salt-call --local --out=json state.single pip.installed all requirements=salt://requirements.txt bin_env=/srv/env test=True | grep -e comment -e result | tr -d , | LC_ALL=C sort
      - salt-call --local --out=json state.single pip.installed all requirements=salt://requirements.txt bin_env=/srv/env user=ann | grep -e comment -e result -e changes | tr -d , | LC_ALL=C sort
      - echo alpha==1.5 > srv/salt/requirements.txt
      - salt-call --local --out=json state.single pip.installed all requirements=salt://requirements.txt bin_env=/srv/env find_links=/srv/wheels | grep -e comment -e result -e requirements | tr -d , | LC_ALL=C sort
      - salt-call --local --out=json state.single pip.installed all requirements=salt://none bin_env=/srv/env | grep -e comment -e result | tr -d , | LC_ALL=C sort
      - sh pip freeze

  - name: all up to date
    before: sh pip install -q alpha==1.0
    sls: |
      all:
        pip.uptodate: [{bin_env: /srv/env}]

  - name: functions
    template: |
      {% set env = '/srv/env' %}
      {{ salt.pip.install('alpha>1;<2,Big_Tool', bin_env=env).retcode }}
      {{ salt.pip.list('BIG.', env) | json }}
      {{ salt.pip.list_upgrades(env) | json }}
      {{ salt.pip.list_all_versions('alpha', env) | json }}
      {{ salt.pip.uninstall('leaf', bin_env=env).retcode }}
      {{ salt.pip.is_installed('leaf', env) }}
      {{ salt.pip.freeze(env) | json }}
      {{ salt.pip.install(bin_env=env) | json }}
      {{ salt.pip.normalize('A_-b.C') }}
      {{ salt.virtualenv.get_site_packages(env).split('/')[-1] }}

  - name: environments
    sls: |
      /srv/ann/env:
        virtualenv.managed:
          - user: ann
          - venv_bin: /usr/bin/virtualenv
          - requirements: salt://requirements.txt
          - prompt: site
      /srv/missing:
        virtualenv.managed: [{requirements: salt://none}]
    run:
      - cd /srv/ann/env; stat -c %U bin lib/*/*/alpha; grep prompt pyvenv.cfg
