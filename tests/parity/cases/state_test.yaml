files:
  srv/pillar/top.sls: "base: {'*': [app]}"
  srv/pillar/app.sls: "app: {enabled: true, port: 80, host: db, peers: [a], limits: {a: 1}, blank: null}"
cases:
  - name: fixed results
    sls: |
      nop: test.nop
      clean: test.succeed_without_changes
      changed: test.succeed_with_changes
      failed: test.fail_without_changes
      failed late: test.fail_with_changes
  - name: comments
    sls: |
      {% for function in 'nop succeed_without_changes succeed_with_changes fail_without_changes fail_with_changes'.split() %}
      {{ function }}:
        test.{{ function }}: [comment: Mine, other: 1]
      {% endfor %}
      lines:
        test.succeed_without_changes: [comment: [one, two]]
  - name: configurable
    sls: |
      usual: test.configurable_test_state
      {% for changes in (true, false) %}{% for result in (true, false) %}
      {{ changes }}-{{ result }}:
        test.configurable_test_state: [changes: {{ changes }}, result: {{ result }}, comment: Mine]
      {% endfor %}{% endfor %}
  - name: a dry run that may fail
    sls: |
      fails:
        test.configurable_test_state: [result: false, allow_test_mode_failure: true]
      passes:
        test.configurable_test_state: [changes: false, allow_test_mode_failure: true]
  - name: warnings
    sls: |
      one:
        test.configurable_test_state: [warnings: Careful]
      two:
        test.configurable_test_state: [warnings: [Careful, Very]]
  - name: notification
    sls: |
      note:
        test.show_notification: [text: "Two\nlines"]
  - name: watching
    sls: |
      a: test.succeed_with_changes
      b: test.nop
      c:
        test.succeed_with_changes: [name: other]
      watcher:
        test.nop: [watch: [a, b, c]]
      opinionated:
        test.nop: [watch: [a], comment: Mine, result: false, changes: {my: own}]
  - name: a pillar that fits
    config: "pillar_roots: {base: ['@ROOT@/srv/pillar']}"
    sls: |
      {% for verbose in (false, true) %}
      verbose {{ verbose }}:
        test.check_pillar:
          - present: app
          - string: app:host
          - listing: app:peers
          - dictionary: app:limits
          - verbose: {{ verbose }}
      {% endfor %}
  - name: a pillar that does not fit
    config: "pillar_roots: {base: ['@ROOT@/srv/pillar']}"
    sls: |
      check:
        test.check_pillar:
          - present: [absent, app:blank, app]
          - boolean: app:port
          - integer: app:host
          - string: app:peers
          - listing: app:limits
          - dictionary: [app:enabled, app:port]
          - verbose: true
