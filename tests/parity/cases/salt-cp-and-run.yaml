setup: fleet
normalise: [root, jid, time, user, arrival]
files:
  from/note.txt: "héllo\r\nworld"
  from/other.txt: "x=1\n"
  from/tree/a/deep.txt: "deep\n"
  from/tree/empty.txt: ""
  to/.keep: ""
cases:
  - name: copy a file
    run:
      - salt-cp web1 from/note.txt @ROOT@/to
      - salt-cp -L db1 from/note.txt @ROOT@/to/renamed --out=json
      - cmp from/note.txt to/note.txt && cmp from/note.txt to/renamed
  - name: copy several files
    run:
      - salt-cp -G env:test from/note.txt from/other.txt @ROOT@/to/
      - cat to/other.txt
  - name: a directory needs chunks
    run: salt-cp web1 from/tree @ROOT@/to
  - name: copy a directory
    run:
      - mkdir from/tree/hollow; chmod 751 from/tree/a/deep.txt
      - salt-cp -C -N front from/tree @ROOT@/to/new
      - diff -r from/tree to/new/tree && stat -c %a to/new/tree/a/deep.txt
  - name: copy a binary file in several chunks
    run:
      - head -c 250000 /dev/urandom > from/noise
      - salt-cp --chunked web1 from/noise @ROOT@/to/zipped
      - salt-cp --chunked --no-compression -E db from/noise @ROOT@/to/
      - cmp from/noise to/zipped && cmp from/noise to/noise
  - name: a missing source
    stderr: true
    run: salt-cp -C web1 from/nothing @ROOT@/to

  - name: who is up
    run:
      - salt-run manage.up
      - salt-run manage.up tgt=role:db tgt_type=grain timeout=9 --out=json
      - salt-run manage.down
      - salt-run manage.status
      - salt-run manage.status tgt='web*' --out=json
      - salt-run manage.versions | sed '/^Saltire/,/^Up/{/^Up/!d}'
      - salt-run manage.up --quiet
  - name: look a job up
    run:
      - salt 'web*' test.echo found --metadata '{ticket:'' 7}' --show-jid | sed -n 's/^jid. //p' > jid
      - salt-run jobs.lookup_jid $(cat jid)
      - salt-run jobs.lookup_jid $(cat jid) returned=False missing=True --out=json
      - salt-run jobs.list_job $(cat jid)
      - salt-run jobs.print_job $(cat jid) --out=yaml
      - salt-run jobs.exit_success $(cat jid)
  - name: search for jobs
    run:
      - salt-run jobs.list_jobs search_function='test.ec*,no.such' --out=json
      - salt-run jobs.list_jobs search_metadata='{ticket:'' 7}' search_target='web?' outputter=yaml
      - salt-run jobs.list_jobs search_function=test.echo start_time='2001, Mar 16 19:00'
      - salt-run jobs.list_jobs end_time=2001-03-16 --out=json
      - salt-run jobs.last_run function=test.echo
      - salt-run jobs.last_run target=nobody
  - name: the latest jobs
    run:
      - salt db1 test.arg_clean first n=1
      - salt -L db1,web2 test.ping
      - salt-run jobs.list_jobs_filter 2 --out=json
  - name: a job that nobody knows
    run:
      - salt-run jobs.lookup_jid 20200101000000000000 --out=json
      - salt-run jobs.list_job 20200101000000000000
      - salt-run jobs.list_job 123 --out=json
      - salt-run jobs.lookup_jid 20200101000000000000 display_progress=True
  - name: nothing is running
    run: salt-run jobs.active --out=json
  - name: watch events
    run: |
      salt-run state.event 'salt/run/*/new' count=1 pretty=True > seen &
      until test -s seen; do salt-run jobs.list_job 123 --quiet; done; wait; cat seen
