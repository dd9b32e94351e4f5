# The schedule's functions and states, on a running minion.
setup: fleet
config: "state_output_profile: false"
files:
  srv/pillar/top.sls: "base: {web2: [jobs]}"
  srv/pillar/jobs.sls: "schedule: {far: {function: test.ping, when: '2201-01-31 17:00'}}"
  srv/salt/jobs.sls: |
    new:
      schedule.present: [function: test.echo, job_args: [hi], cron: '0 0 1 1 *', splay: 5]
    a:
      schedule.present: [function: test.ping, when: '2202-01-01 5pm']
    switch off:
      schedule.disabled: [name: a]
    on again:
      schedule.enabled: [name: a]
    b:
      schedule.absent: []
    wrong:
      schedule.present: [function: test.ping, when: 5pm, seconds: 1]
cases:
  - name: adding
    run:
      - salt web1 schedule.add a function=test.ping once=2201-01-31T17:00:00 test=True
      - salt web1 schedule.add a function=test.ping once=2201-01-31T17:00:00
      - salt web1 schedule.add b function=test.ping days=9 run_on_start=False persist=False
      - salt web1 schedule.list
      - salt web1 schedule.show_next_fire_time a
  - name: changing
    run:
      - salt web1 schedule.modify a 'when=Jan 31 2201 5pm'
      - salt web1 schedule.modify a 'when=Jan 31 2201 5pm'
      - salt web1 schedule.modify none days=1
      - salt web1 schedule.skip_job a 2201-01-31T17:00:00
      - salt web1 schedule.postpone_job a 2201-01-31T17:00:00 2201-01-31T18:00:00
      - salt web1 schedule.skip_job a tomorrow
      - salt web1 schedule.save
  - name: switching
    run:
      - salt web1 schedule.disable_job a
      - salt web1 schedule.run_job a
      - salt web1 schedule.list show_disabled=False return_yaml=False
      - salt web1 schedule.enable_job a
      - salt web1 schedule.run_job a
      - salt web1 schedule.disable
      - salt web1 schedule.is_enabled
      - salt web1 schedule.enable
  - name: states
    run:
      # Salt's dry run passes the wrong entry.
      - "salt web1 state.apply jobs test=True exclude='[{id: wrong}]'"
      - salt web1 state.apply jobs
  - name: removing
    run:
      - salt web1 schedule.delete a
      - salt web1 schedule.delete a
      - salt web1 schedule.purge
      - salt web1 schedule.list
  - name: from the pillar
    run:
      - salt web2 schedule.list where=pillar
      - salt web2 schedule.show_next_fire_time far
      - salt web2 schedule.add far function=test.ping days=1
      - salt web2 schedule.reload
