# The cron states and functions, on the real crontab.
fixture: cron.sh
files:
  old: |
    MAILTO=me
    5 4 * * * /bin/mine

    # Lines below here are managed by Salt, do not edit
    PATH=/bin
    GONE=1
    # Nightly SALT_CRON_IDENTIFIER:backup
    0 3 * * * /bin/backup --old
    1 1 * * * /bin/nameless
    # SALT_CRON_IDENTIFIER:chosen
    17 2 * * * /bin/chosen
    # SALT_CRON_IDENTIFIER:/bin/stale
    #DISABLED#2 2 * * * /bin/stale
    # SALT_CRON_IDENTIFIER:boot
    @reboot /bin/boot
  srv/salt/whole: |
    # For {{ user }}
    {{ minute }} {{ hour }} * * * /bin/whole
cases:
  - name: new jobs
    sls: |
      /bin/plain > /dev/null 2>&1:
        cron.present: []
      timed:
        cron.present:
          - name: " /bin/timed  'a b' X=1\n"
          - user: ann
          - minute: '*/5'
          - hour: 0
          - daymonth: 1,15
          - month: JAN
          - dayweek: 1-5
          - identifier: timed job
          - comment: "Two\nlines"
      /bin/boot:
        cron.present: [{special: '@reboot'}, {user: ann}, {comment: At the start}]
      /bin/off:
        cron.present: [{commented: True}, {user: ann}]
      SHELL:
        cron.env_present: [{value: /bin/sh}, {user: ann}]
    run: [crontab -l, crontab -u ann -l, salt-call --local --out=json cron.list_tab ann]

  - name: changed and removed
    before: crontab old
    sls: |
      /bin/backup --new:
        cron.present: [{identifier: backup}, {minute: 0}, {hour: 3}]
      /bin/nameless:
        cron.present: [{minute: 2}, {hour: 1}]
      /bin/chosen:
        cron.present: [{identifier: chosen}, {minute: random}, {hour: 2}]
      /bin/boot:
        cron.present: [{identifier: boot}, {special: '@daily'}]
      /bin/stale:
        cron.absent: []
      /bin/mine:
        cron.absent: []
      PATH:
        cron.env_present: [{value: '/bin:/usr/bin'}]
      GONE:
        cron.env_absent: []
      MAILTO:
        cron.env_absent: []
    run: [salt-call --local --out=json state.apply case test=True | grep comment, crontab -l]

  - name: a whole file
    before: crontab old
    sls: |
      salt://whole:
        cron.file:
          - template: jinja
          - defaults: {minute: 1, hour: 2}
          - context: {hour: 5}
      kept:
        cron.file: [{name: salt://whole}, {replace: False}]
      nobody's:
        cron.file: [{name: salt://whole}, {user: ghost}]
    run: crontab -l

  - name: functions
    before: crontab -u ann old
    run:
      - salt-call --local --out=json cron.ls ann
      - salt-call --local --out=json cron.get_entry ann identifier=boot
      - salt-call --local --out=json cron.get_entry ann cmd=/bin/none
      - salt-call --local cron.set_job ann 1 2 3 4 5 /bin/new identifier=new
      - salt-call --local cron.set_job ann 1 2 3 4 5 /bin/new identifier=new
      - salt-call --local cron.set_special ann @hourly /bin/backup identifier=backup
      - salt-call --local cron.rm_job ann /bin/nameless minute=2
      - salt-call --local cron.rm ann /bin/nameless minute=1 hour=random
      - salt-call --local cron.rm_special ann /bin/boot identifier=boot
      - salt-call --local cron.set_env ann EMPTY
      - salt-call --local cron.rm_env ann PATH
      - salt-call --local --out=json cron.raw_cron ann
      - salt-call --local cron.write_cron_file root @ROOT@/old
      - crontab -l
