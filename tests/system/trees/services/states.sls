{% for function, name, arguments in [
  ('running', 't-start', {}),
  ('running', 't-start-enable', {'enable': true}),
  ('running', 't-start-disable', {'enable': 'False'}),
  ('running', 't-delay', {'init_delay': 0.1, 'sig': 'no such process', 'restart': true}),
  ('running', 't-up', {'enable': false}),
  ('running', 't-up-enable', {'enable': true}),
  ('running', 't-up-disable', {'enable': false, 'unmask': true}),
  ('running', 't-new', {}),
  ('running', 't-static', {'enable': false}),
  ('running', 't-alias', {'enable': true}),
  ('running', 't-instance@one', {'enable': true}),
  ('running', 't-clock.timer', {'enable': true}),
  ('running', 't-script', {'enable': true}),
  ('running', 't-broken', {'enable': true}),
  ('running', 't-brief', {'enable': true}),
  ('running', 't-masked', {}),
  ('running', 't-unmask-start', {'unmask': true, 'enable': true}),
  ('running', 't-unmask-runtime', {'unmask_runtime': true}),
  ('running', 't-missing', {}),
  ('running', 't-down', {'enabled': true}),
  ('dead', 't-kill', {}),
  ('dead', 't-kill-disable', {'enable': false, 'init_delay': 0.1}),
  ('dead', 't-down', {'enable': false}),
  ('dead', 't-down-enable', {'enable': true}),
  ('dead', 't-missing', {}),
  ('enabled', 't-enable', {}),
  ('enabled', 't-static', {}),
  ('enabled', 't-masked', {}),
  ('enabled', 't-missing', {}),
  ('disabled', 't-disable', {}),
  ('disabled', 't-down', {}),
  ('disabled', 't-missing', {}),
  ('masked', 't-mask', {}),
  ('masked', 't-mask-runtime', {'runtime': true}),
  ('masked', 't-new', {}),
  ('unmasked', 't-unmask', {}),
  ('unmasked', 't-masked', {'runtime': true}),
] %}
{{ function }} {{ name }}:
  service.{{ function }}:
    - name: {{ name }}
{%- for key, value in arguments.items() %}
    - {{ key }}: {{ value | json }}
{%- endfor %}
{% endfor %}
