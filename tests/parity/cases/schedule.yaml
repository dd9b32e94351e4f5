# The schedule's functions and states, where they need no daemon.
setup: minion
cases:
  - name: building an entry
    run:
      - >-
        salt-call --local --out=json schedule.build_schedule_item a function=test.echo 'job_args=[x]' 'job_kwargs={k: v}'
        minutes=5 'splay={start: 1, end: 9}' maxrunning=2 return_job=False 'metadata={m: 1}' run_on_start=False
        'range={start: 8am, end: 5pm}' after=2001-01-01 'until=Jan 1 2201'
      - salt-call --local schedule.build_schedule_item a function=test.ping 'when=[5pm, Monday 5pm]' enabled=False
      - salt-call --local schedule.build_schedule_item a function=test.ping 'once=31.01.2201' once_fmt=%d.%m.%Y
      - salt-call --local schedule.build_schedule_item a function=test.ping when=5pm seconds=1
      - salt-call --local schedule.build_schedule_item a function=test.ping when=5pm cron=@daily
      - salt-call --local schedule.build_schedule_item a function=test.ping when=teatime
      - salt-call --local schedule.build_schedule_item a function=test.ping job_args=x
  - name: offline
    run:
      - salt-call --local schedule.add a function=test.ping 'cron=15 3 * * *' offline=True
      - salt-call --local schedule.add a function=test.ping hours=1 offline=True
      - salt-call --local schedule.add b function=test.ping hours=1 offline=True
      - salt-call --local schedule.modify b hours=2 offline=True
      - salt-call --local schedule.delete a offline=True
      - salt-call --local schedule.list offline=True
      - cat etc/salt/minion.d/_schedule.conf
      - salt-call --local schedule.purge offline=True
  - name: states offline
    sls: |
      a:
        schedule.present: [function: test.ping, when: 5pm, offline: true]
      b:
        schedule.absent: [offline: true]
