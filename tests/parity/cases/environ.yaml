# The environ state and functions.
cases:
  - name: later states see the variables
    files:
      srv/salt/vars.sls: |
        ONE: {environ.setenv: [value: first]}
        again: {environ.setenv: [name: ONE, value: first]}
        several: {environ.setenv: [value: {TWO: second, KEPT: kept, EMPTIED: false}]}
        GONE: {environ.setenv: [value: false, false_unsets: true]}
        NEVER: {environ.setenv: [value: false, false_unsets: true]}
        NUMBER: {environ.setenv: [value: 80]}
        show: {cmd.run: [name: 'echo $ONE $TWO $KEPT [${EMPTIED-unset}] [${GONE-unset}] > @ROOT@/work/seen']}
      show.py: |
        import json, sys
        for result in sorted(json.load(sys.stdin)["local"].values(), key=lambda it: it["__run_num__"])[:-1]:
            print(result["name"], result["result"], result["comment"], result["changes"])
    run:
      - mkdir work; KEPT=kept EMPTIED=x GONE=x salt-call --local --out=json state.apply vars test=True | python3 show.py
      - KEPT=kept EMPTIED=x GONE=x salt-call --local --out=json state.apply vars | python3 show.py
      - cat work/seen
  - name: functions
    template: |
      {{ salt['environ.get']('NONE') }}|{{ salt['environ.get']('NONE', 1) }} {{ salt['environ.get'](1) }}
      {{ salt['environ.setval']('A', 'é') }} {{ salt['environ.setval']('A', 1) }} {{ salt['environ.setval']('A=B', 'c') }}
      {{ salt['environ.has_value']('A') }} {{ salt['environ.has_value']('A', 'é') }} {{ salt['environ.has_value']('A', 'x') }} {{ salt['environ.has_value']('NONE') }}
      {{ salt['environ.setenv']({'B': 'b', 'C': false}) }} {{ salt['environ.setenv']('text') }} {{ salt['environ.setenv']({'D': 1}) }}
      {{ salt['environ.item'](['A', 'B', 'C', 'D'], 'no') }} {{ salt['environ.item']('B') }} {{ salt['environ.items']().B }}
      {{ salt['cmd.run']('printenv A B') }}
      {{ salt['environ.setval']('A', false, false_unsets=true) }} {{ salt['environ.has_value']('A') }}
      {% set cleared = salt['environ.setenv']({'B': 'last'}, clear_all=true, false_unsets=true) %}
      {{ cleared.C }} {{ cleared.B }} {{ salt['environ.items']() }}
