config: "state_output_profile: false"
files:
  srv/salt/mix.sls: |
    clean: test.nop
    changed:
      test.succeed_with_changes: [name: another name]
    failed:
      test.fail_with_changes: [comment: "  Two\nlines\n"]
    warned:
      test.configurable_test_state: [changes: false, warnings: [Careful, Very]]
  srv/salt/clean.sls: "clean: test.nop"
  srv/salt/empty.sls: ""
  srv/salt/names.sls: |
    all:
      test.succeed_with_changes: [names: [a, b, c]]
    idle:
      test.nop: [names: [d, e]]
    alone: test.nop
  srv/salt/many.sls: |
    {% for number in range(11) %}
    state {{ number }}: test.nop
    {% endfor %}
    last: test.fail_without_changes
  srv/salt/warnings.sls: |
    warned:
      test.configurable_test_state:
        - warnings:
          - A long warning, which has well-known hyphenated words in it and so has-to-be-broken somewhere -- or other.
          - "A\ttab, and {{ 'x' * 80 }}"
  srv/salt/shapes.sls: |
    shapes:
      module.run:
        - name: test.echo
        - text: {list: [1, [2], {a: null}], text: "two\nlines", empty: "", number: 1.5, é: ü}
    "two\nlines": test.nop
  srv/salt/inner.sls: |
    inner:
      module.run: [name: state.sls, mods: clean]
  # The results of another run, with fixed times, as one state's changes.
  srv/salt/timed.sls: |
    outer:
      test.mod_watch:
        - changes:
            out: highstate
            ret:
              web:
                pkg_|-second_|-vim_|-installed:
                  {result: true, comment: "", changes: {vim: 9}, __run_num__: 1, start_time: "10:00:01.000001", duration: 1200.25}
                file_|-first_|-/a_|-managed:
                  {result: null, comment: Would, changes: {}, __run_num__: 0, start_time: "10:00:00.5", duration: 3.0}
              db:
                cmd_|-a_|-a_|-run: {result: true, comment: A, changes: {}, __run_num__: 0, duration: 5, __parallel__: true}
                cmd_|-b_|-b_|-run: {result: true, comment: B, changes: {}, __run_num__: 1, duration: 7, __parallel__: true}
                cmd_|-c_|-c_|-run: {result: false, comment: C, changes: {}, __run_num__: 2, duration: 1.5 ms}
  srv/salt/odd.sls: |
    outer:
      test.mod_watch:
        - changes:
            out: highstate
            ret:
              text: "two\nlines"
              number: 5
              nothing: null
              errors: [one, "two\nlines"]
              odd:
                a_|-unordered_|-b_|-c: {result: true, comment: [a, list], changes: text}
                a_|-list_|-b_|-c: {result: true, comment: With, changes: {}, data: [1, two], __run_num__: 1}
                a_|-dict_|-b_|-c: {result: true, comment: With, changes: {}, data: {a: 1}, __run_num__: 2}
                no result: {__run_num__: 3}
cases:
  - name: full
    run: salt-call --local state.apply mix
  - name: full, in colour
    run: salt-call --local state.apply mix --force-color
  - name: a dry run
    run:
      - salt-call --local state.apply mix test=True
      - salt-call --local state.apply mix test=True --force-color
  - name: all clean
    run:
      - salt-call --local state.apply clean
      - salt-call --local state.apply clean --force-color
  - name: no states
    run: salt-call --local state.apply empty
  - name: the mode terse
    run:
      - salt-call --local state.apply mix --state-output=terse
      - salt-call --local state.apply mix test=True --state-output=terse --force-color
  - name: the mode mixed
    run:
      - salt-call --local state.apply mix --state-output=mixed
      - salt-call --local state.apply mix test=True --state-output=mixed --force-color
  - name: the mode changes
    run:
      - salt-call --local state.apply mix --state-output=changes
      - salt-call --local state.apply mix test=True --state-output=changes --force-color
  - name: the mode filter
    run: salt-call --local state.apply mix --state-output=filter
  - name: the mode full_id
    run: salt-call --local state.apply mix --state-output=full_id
  - name: the mode terse_id
    run: salt-call --local state.apply mix --state-output=terse_id
  - name: the mode mixed_id
    run: salt-call --local state.apply mix --state-output=mixed_id
  - name: the mode changes_id
    run: salt-call --local state.apply mix --state-output=changes_id
  - name: the mode TERSE
    run: salt-call --local state.apply mix --state-output=TERSE
  - name: the mode terse_color
    run: salt-call --local state.apply mix --state-output=terse_color
  - name: the mode unknown
    run: salt-call --local state.apply mix --state-output=unknown
  - name: the mode as an option
    config: |
      state_output_profile: false
      state_output: mixed
    run:
      - salt-call --local state.apply mix
      - salt-call --local state.apply mix --state-output=full
  - name: filters
    config: |
      state_output_profile: false
      state_output: filter
      state_output_exclude: 'True'
      state_output_terse: None,False
    run:
      - salt-call --local state.apply mix
      - salt-call --local state.apply mix test=True
  - name: state_verbose
    run:
      - salt-call --local state.apply mix --state-verbose=False
      - salt-call --local state.apply clean --state-verbose=false --force-color
  - name: state_verbose as an option
    config: |
      state_output_profile: false
      state_verbose: false
    run:
      - salt-call --local state.apply mix
      - salt-call --local state.apply clean --state-verbose=True
  - name: output-diff
    run: salt-call --local state.apply mix --output-diff
  - name: state_output_diff
    config: |
      state_output_profile: false
      state_output_diff: true
    run: salt-call --local state.apply mix test=True
  - name: percentages
    config: |
      state_output_profile: false
      state_output_pct: true
    run:
      - salt-call --local state.apply mix
      - salt-call --local state.apply many --state-output=terse --force-color
      - salt-call --local state.apply empty
  - name: compressed ids
    config: |
      state_output_profile: false
      state_compress_ids: true
    run:
      - salt-call --local state.apply names
      - salt-call --local state.apply names --state-output=terse_id
  - name: tabular
    config: |
      state_output_profile: false
      state_tabular: true
    run:
      - salt-call --local state.apply mix --state-output=terse
      - salt-call --local state.apply mix --state-output=terse --force-color
  - name: an operator's own layout
    config: |
      state_output_profile: false
      state_tabular: '{0}{{{4:^9}}} {2:>6}.{3:26}{1!s} #{6[__run_num__]}{5}'
    run: salt-call --local state.apply mix --state-output=terse --force-color
  - name: wide counts
    run: salt-call --local state.apply many --state-verbose=False
  - name: long warnings
    run: salt-call --local state.apply warnings
  - name: shapes of changes
    run:
      - salt-call --local state.apply shapes
      - salt-call --local state.apply shapes --force-color
  - name: errors
    run:
      - salt-call --local state.apply absent
      - salt-call --local state.apply absent --force-color
  - name: a run inside a run
    run: salt-call --local state.apply inner
  - name: times
    config: |
      state_output_profile: true
    run: salt-call --local state.apply timed | sed -E '/^ {4,5}(Started|Duration)|^Total run time|Name. outer/d'
  - name: times on one line
    config: |
      state_output_profile: true
    run: salt-call --local state.apply timed --state-output=changes | sed -E '/^ {4,5}(Started|Duration)|^Total run time|Name. outer/d'
  - name: times in a table
    config: |
      state_output_profile: true
      state_tabular: true
    run: salt-call --local state.apply timed --state-output=changes | sed -E '/^ {4,5}(Started|Duration)|^Total run time|Name. outer/d'
  - name: odd results
    run:
      - salt-call --local state.apply odd
      - salt-call --local state.apply odd --force-color
  - name: exit codes
    run:
      - salt-call --local --retcode-passthrough state.apply mix > /dev/null
      - salt-call --local --retcode-passthrough state.apply clean > /dev/null
      - salt-call --local --retcode-passthrough state.apply absent > /dev/null
  - name: only states get it
    run:
      - salt-call --local --out=highstate test.echo text
      - salt-call --local state.apply clean --out=highstate
