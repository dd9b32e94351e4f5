# What a template sees on a minion that has a master.
setup: fleet
files:
  srv/pillar/top.sls: "base: {'*': [app]}\n"
  srv/pillar/app.sls: "app: {z: secret, a: {y: 1, b: 2}}\n"
  srv/salt/s.sls: |
    {% do salt['pillar.get']('app').update(changed=1) %}
    s:
      test.nop:
        - program: {{ opts['__cli'] }} {{ opts.file_client }}
        - pillar: {{ [pillar.app, salt['pillar.get']('app'), salt['config.get']('app')] }}
        - sorted: "{{ pillar.app|yaml }} {{ salt['pillar.get']('app')|yaml }}"
cases:
  - name: a pillar from the master is copied and sorted
    run: salt --out=json web1 state.show_sls s
