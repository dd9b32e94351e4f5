change:
  file.managed:
    - name: /etc/systemd/system/t-edited.service.d/log.conf
    - contents: |
        [Service]
        ExecStartPre=
        ExecStartPre=/bin/sh -c 'echo new start >> /run/logs/%N'

{% for function, name, arguments in [
  ('running', 't-edited', {}),
  ('running', 't-restart', {'full_restart': true, 'init_delay': 0.1}),
  ('running', 't-reload', {'reload': true}),
  ('running', 't-no-reload', {'reload': true}),
  ('running', 't-force', {'reload': true, 'force': true}),
  ('running', 't-enable', {}),
  ('running', 't-missing', {}),
  ('dead', 't-down', {}),
  ('enabled', 't-static', {}),
] %}
{{ name }}:
  service.{{ function }}:
    - watch:
      - file: change
{%- for key, value in arguments.items() %}
    - {{ key }}: {{ value | json }}
{%- endfor %}
{% endfor %}

t-listen:
  service.running:
    - reload: True
    - listen:
      - file: change

t-leave:
  service.mod_watch:
    - sfun: dead
