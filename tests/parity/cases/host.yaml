# The host states and the hosts functions, on a file in the work folder.
config: "hosts.file: @ROOT@/work/hosts"
files:
  work/hosts: |
    # The usual
    127.0.0.1 localhost

    10.0.0.1   db db.example  # primary
      ::1	ip6-localhost ip6-loopback
    10.0.0.2 web
    10.0.0.1 sql
    10.0.0.3 old web #spare
cases:
  - name: present
    sls: |
      new: {host.present: [ip: 10.0.0.9]}
      six: {host.present: [ip: '::1', comment: loop]}
      localhost: {host.present: [ip: 127.0.0.1]}
      db: {host.present: [ip: [10.0.0.1, 10.0.0.8]]}
      sql: {host.present: [ip: 10.0.0.1, comment: primary]}
      noted: {host.present: [ip: 'fe80::1%lo', comment: a note]}
      web: {host.present: [ip: 10.0.0.2]}
  - name: clean
    sls: |
      web: {host.present: [ip: 10.0.0.2, clean: true]}
      sql: {host.present: [ip: 10.0.0.7, clean: true]}
  - name: absent and only
    sls: |
      db: {host.absent: [ip: 10.0.0.1]}
      web: {host.absent: [ip: [10.0.0.2, 10.0.0.3]]}
      nobody: {host.absent: [ip: 10.0.0.1]}
      127.0.0.1: {host.only: [hostnames: [localhost, ' me ']]}
      10.0.0.5: {host.only: [hostnames: five]}
      '::1': {host.only: [hostnames: []]}
  - name: a file that is missing
    before: rm work/hosts
    sls: |
      gone: {host.absent: [ip: 10.0.0.1]}
      first: {host.present: [ip: 10.0.0.1]}
  - name: functions
    template: |
      {% macro show() %}{{ salt['file.read'](opts['hosts.file']) | json }}{% endmacro %}
      {{ salt['hosts.list_hosts']() | json(sort_keys=false) }}
      {{ salt['hosts.get_ip']('web') }} [{{ salt['hosts.get_ip']('none') }}]
      {{ salt['hosts.get_alias']('10.0.0.1') }} {{ salt['hosts.get_alias']('10.9.9.9') }}
      {% for alias in 'db', 'web', ['db', 'sql'], ['db', 'web'] %}{{ salt['hosts.has_pair']('10.0.0.1', alias) }} {% endfor %}
      {{ salt['hosts.rm_host']('10.0.0.1', 'db') }} {{ salt['hosts.rm_host']('10.0.0.1', 'none') }} {{ show() }}
      {{ salt['hosts.set_host']('10.0.0.1', 'a b', 'why') }} {{ salt['hosts.set_host']('10.0.0.2', '') }} {{ show() }}
      {{ salt['hosts.add_host']('10.0.0.1', 'a') }} {{ show() }}
      {{ salt['hosts.add_host']('10.0.0.1', 'c') }} {{ show() }}
      {{ salt['hosts.set_comment']('::1', 'six') }} {{ salt['hosts.set_comment']('::2', 'none') }} {{ show() }}
