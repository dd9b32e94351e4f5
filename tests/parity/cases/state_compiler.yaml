normalise: [root, place]
cases:
  - name: a file that does not exist
    run: salt-call --local --retcode-passthrough --out=json state.apply nothing
  - name: a file that is not a dictionary
    files:
      srv/salt/case.sls: |
        [a, b]
    run: salt-call --local --retcode-passthrough --out=json state.apply case | grep -o 'SLS .* dictionary'
  - name: an empty file
    files:
      srv/salt/case.sls: |
        # nothing
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: faults in reading
    files:
      srv/salt/case.sls: |
        a: nothing
        b: {test.nop: [], test.succeed_with_changes: []}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: an extension that is not a dictionary
    files:
      srv/salt/case.sls: |
        extend: {a: b}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: faults in declarations
    files:
      srv/salt/case.sls: |
        a:
          test.nop:
        b: {test: nop}
        c: {test: [name: x]}
        d: {test.nop: [succeed_with_changes]}
        e: {test: [name x]}
        f: {test.nop: [names: x]}
        g: {test.nop: [require: x]}
        h: {test.nop: [require: [test.nop: a]]}
        i: {test.nop: [require: [5], onfail_stop: false]}
        j: {test.nop: [require: [test: [a]]]}
        k: {test.nop: [{require: [a], name: k}]}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: an id that is a number
    files:
      srv/salt/case.sls: |
        5: test.nop
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: a requisite that names nothing
    files:
      srv/salt/case.sls: |
        a: {test.nop: [require: [test: b]]}
        c: {test.nop: [watch: [sls: other]]}
        d: {test.nop: [onchanges: [test: 5]]}
        e: {test.nop: [require: [test: "x*"]]}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: a reversed requisite that names nothing
    files:
      srv/salt/case.sls: |
        a: {test.nop: [require_in: [cmd: b], watch_in: [test.nop: a]]}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: a cycle
    files:
      srv/salt/case.sls: |
        a: {test.nop: [require: [b]]}
        b: {test.nop: [name: bee, watch: [c]]}
        c: {test.nop: [onchanges: [a]]}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: a state that watches itself
    files:
      srv/salt/case.sls: |
        a: {test.nop: [watch: [a]]}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: an id declared twice
    files:
      srv/salt/case.sls: |
        include: [other]
        a: test.nop
      srv/salt/other.sls: |
        a: test.nop
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: an extension of nothing
    files:
      srv/salt/case.sls: |
        extend: {a: {test: [name: b]}}
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: includes that lead nowhere
    files:
      srv/salt/case.sls: |
        include: [absent, ...up, dev: other]
        a: test.nop
    run: salt-call --local --retcode-passthrough --out=json state.apply case
  - name: single
    run:
      - salt-call --local --retcode-passthrough --out=json state.single test.succeed_with_changes name=a | grep -v 'start_time\|duration' | sort | tr -d ,
      - salt-call --local --retcode-passthrough --out=json state.single test.fail_without_changes b test=True | grep -v 'start_time\|duration' | sort | tr -d ,
      - salt-call --local --retcode-passthrough --out=json state.single cmd.run name="echo hi" unless=/bin/true | grep -v 'start_time\|duration' | sort | tr -d ,
      - salt-call --local --retcode-passthrough --out=json state.single nothing a
      - salt-call --local --retcode-passthrough --out=json state.single test.nothing a
  - name: what the top file comes to
    config: |
      grains: {role: web}
      file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}
    files:
      srv/salt/top.sls: |
        base:
          '*': [common]
          'role:web': [match: grain, web]
          'G@role:db': [db]
          solo: [dev: tools]
        dev:
          'so*': [extra]
      srv/salt/common.sls: |
        common: test.nop
      srv/salt/web/init.sls: |
        include: [common]
        web: {test.nop: [require_in: [common]]}
        more: {test.nop: [prereq: [web]]}
      srv/salt/db.sls: |
        db: test.nop
      srv/dev/tools.sls: |
        tools: test.nop
      srv/dev/extra.sls: |
        extra: {test.nop: [names: [x, y]]}
      srv/dev/top.sls: |
        dev: {'*': [tools]}
        base: {'*': [db]}
    run:
      - salt-call --local --retcode-passthrough --out=json state.show_top
      - salt-call --local --retcode-passthrough --out=json state.show_highstate
      - salt-call --local --retcode-passthrough --out=json state.show_lowstate
      - salt-call --local --retcode-passthrough --out=json state.show_states
      - salt-call --local --retcode-passthrough --out=json state.show_state_usage
  - name: a highstate
    config: |
      grains: {role: web}
      file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}
    files:
      srv/salt/top.sls: |
        base:
          '*': [common]
          'role:web': [match: grain, web]
          'G@role:db': [db]
          solo: [dev: tools]
        dev:
          'so*': [extra]
      srv/salt/common.sls: |
        common: test.nop
      srv/salt/web/init.sls: |
        include: [common]
        web: {test.nop: [require_in: [common]]}
        more: {test.nop: [prereq: [web]]}
      srv/salt/db.sls: |
        db: test.nop
      srv/dev/tools.sls: |
        tools: test.nop
      srv/dev/extra.sls: |
        extra: {test.nop: [names: [x, y]]}
      srv/dev/top.sls: |
        dev: {'*': [tools]}
        base: {'*': [db]}
    run:
      - salt-call --local --retcode-passthrough --out=json state.apply | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
      - salt-call --local --retcode-passthrough --out=json state.highstate saltenv=dev | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
      - salt-call --local --retcode-passthrough --out=json state.highstate whitelist=common,tools | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
      - salt-call --local --retcode-passthrough --out=json state.test exclude=web | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
  - name: top files merged by same
    config: |
      grains: {role: web}
      file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}
      top_file_merging_strategy: same
    files:
      srv/salt/top.sls: |
        base:
          '*': [common]
          'role:web': [match: grain, web]
          'G@role:db': [db]
          solo: [dev: tools]
        dev:
          'so*': [extra]
      srv/salt/common.sls: |
        common: test.nop
      srv/salt/web/init.sls: |
        include: [common]
        web: {test.nop: [require_in: [common]]}
        more: {test.nop: [prereq: [web]]}
      srv/salt/db.sls: |
        db: test.nop
      srv/dev/tools.sls: |
        tools: test.nop
      srv/dev/extra.sls: |
        extra: {test.nop: [names: [x, y]]}
      srv/dev/top.sls: |
        dev: {'*': [tools]}
        base: {'*': [db]}
    run: salt-call --local --retcode-passthrough --out=json state.show_top
  - name: top files merged by merge_all
    config: |
      grains: {role: web}
      file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}
      top_file_merging_strategy: merge_all
    files:
      srv/salt/top.sls: |
        base:
          '*': [common]
          'role:web': [match: grain, web]
          'G@role:db': [db]
          solo: [dev: tools]
        dev:
          'so*': [extra]
      srv/salt/common.sls: |
        common: test.nop
      srv/salt/web/init.sls: |
        include: [common]
        web: {test.nop: [require_in: [common]]}
        more: {test.nop: [prereq: [web]]}
      srv/salt/db.sls: |
        db: test.nop
      srv/dev/tools.sls: |
        tools: test.nop
      srv/dev/extra.sls: |
        extra: {test.nop: [names: [x, y]]}
      srv/dev/top.sls: |
        dev: {'*': [tools]}
        base: {'*': [db]}
    run: salt-call --local --retcode-passthrough --out=json state.show_top
  - name: one top file, and the order of environments
    config: |
      grains: {role: web}
      file_roots: {base: ['@ROOT@/srv/salt'], dev: ['@ROOT@/srv/dev']}
      state_top_saltenv: dev
      env_order: [dev, base]
    files:
      srv/salt/top.sls: |
        base:
          '*': [common]
          'role:web': [match: grain, web]
          'G@role:db': [db]
          solo: [dev: tools]
        dev:
          'so*': [extra]
      srv/salt/common.sls: |
        common: test.nop
      srv/salt/web/init.sls: |
        include: [common]
        web: {test.nop: [require_in: [common]]}
        more: {test.nop: [prereq: [web]]}
      srv/salt/db.sls: |
        db: test.nop
      srv/dev/tools.sls: |
        tools: test.nop
      srv/dev/extra.sls: |
        extra: {test.nop: [names: [x, y]]}
      srv/dev/top.sls: |
        dev: {'*': [tools]}
        base: {'*': [db]}
    run: salt-call --local --retcode-passthrough --out=json state.show_top
  - name: a top file with includes, node groups and a subfilter
    config: "nodegroups: {lone: 'L@solo'}"
    files:
      srv/salt/top.sls: |
        include: ['tops.*']
        base:
          lone: [match: nodegroup, a]
          's.l.': [match: pcre, {order: 1, subfilter: {solo: [b], other: [c]}}]
      srv/salt/tops/one.sls: |
        base: {'*': [d]}
    run: salt-call --local --retcode-passthrough --out=json state.show_top
  - name: no top file, and another one
    files:
      srv/salt/other.sls: |
        base: {'*': [a]}
      srv/salt/a.sls: |
        a: test.nop
    run:
      - salt-call --local --retcode-passthrough --out=json state.apply
      - salt-call --local --retcode-passthrough --out=json state.top other.sls | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
  - name: a malformed top file
    files:
      srv/salt/top.sls: |
        base: {'*': a}
    run: salt-call --local --retcode-passthrough --out=json state.show_top
  - name: one id
    files:
      srv/salt/a.sls: |
        x: test.nop
        y: {test.nop: [require: [z]]}
        z: test.nop
        w: {test.nop: [require_in: [z]]}
    run:
      - salt-call --local --retcode-passthrough --out=json state.sls_id y a | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
      - salt-call --local --retcode-passthrough --out=json state.sls_id q a > /dev/null
      - salt-call --local --retcode-passthrough --out=json state.id_exists x,y a
      - salt-call --local --retcode-passthrough --out=json state.id_exists q a
      - salt-call --local --retcode-passthrough --out=json state.sls_exists a
      - salt-call --local --retcode-passthrough --out=json state.sls_exists b
  - name: data and text in place of a tree
    files:
      srv/salt/a.sls: |
        {{ 1 + 1 }}x: test.nop
    run:
      - |-
        salt-call --local --retcode-passthrough --out=json state.high '{a: {test: [nop]}}' | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
      - salt-call --local --retcode-passthrough --out=json state.template @ROOT@/srv/salt/a.sls | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
      - |-
        salt-call --local --retcode-passthrough --out=json state.template_str 'b{{ 1 }}: test.nop' | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
  - name: a pillar from the command line, and one that fails
    config: "pillar_roots: {base: ['@ROOT@/srv/pillar']}"
    files:
      srv/salt/a.sls: |
        {{ pillar.x.y }}-{{ pillar.x.z }}: test.nop
      srv/pillar/top.sls: |
        base: {'*': [p]}
      srv/pillar/p.sls: |
        x: {y: 1, z: 2}
    run:
      - |-
        salt-call --local --retcode-passthrough --out=json state.show_sls a pillar='{x: {z: 3}}'
      - salt-call --local --retcode-passthrough --out=json state.apply a pillar=5 > /dev/null
      - echo '{{ nothing }}' > srv/pillar/p.sls; salt-call --local --retcode-passthrough --out=json state.apply a > out; echo $?; head -3 out
  - name: disable and enable
    files:
      srv/salt/a.sls: |
        a: test.nop
    run:
      - salt-call --local --retcode-passthrough --out=json state.disable a,a
      - salt-call --local --retcode-passthrough --out=json state.list_disabled
      - salt-call --local --retcode-passthrough --out=json state.apply a
      - salt-call --local --retcode-passthrough --out=json state.enable a,b
      - salt-call --local --retcode-passthrough --out=json state.apply a | grep '_|-\|^    "local\|comment\|run_num' | tr -d , | sort
