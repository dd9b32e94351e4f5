# group.present and group.absent, on accounts that every case first resets.
fixture: unchanged.sh
files:
  reset: |
    cd /etc
    printf 'passwd: files\ngroup: files\nshadow: files\n' > nsswitch.conf
    printf 'UID_MIN 1000\nGID_MIN 1000\nUSERGROUPS_ENAB yes\nUMASK 022\nPASS_MAX_DAYS 99999\nPASS_MIN_DAYS 0\nPASS_WARN_AGE 7\nMAIL_DIR /var/mail\n' > login.defs
    printf 'SHELL=/bin/sh\nHOME=/var/people\n' > default/useradd
    printf 'root:x:0:0:root:/root:/bin/sh\nann:x:1000:1000:Ann,1,2,3,x,y:/var/people/ann:/bin/sh\nbob:x:1001:100::/var/people/bob:/bin/sh\ndan:x:1002:100::/var/people:/bin/sh\n' > passwd
    printf 'root:*:100:0:99999:7:::\nann:$6$pepper$old:100:0:99999:7:::\nbob:!:100::::::\ndan:*:100::::::\n' > shadow
    printf 'root:x:0:\nadm:x:4:ann\nstaff:x:50:ann,bob\nusers:x:100:\nann:x:1000:\nops:x:1500:\nnogroup:x:65534:\n' > group
    rm -rf gshadow subuid subgid skel
    mkdir -p skel /var/people/ann /var/people/bob
    touch skel/.profile /var/people/ann/notes
    chown -R 1000:1000 /var/people/ann
    chown 1001:100 /var/people/bob
    ln -sf /usr/share/zoneinfo/UTC localtime
  show: |
    cat /etc/passwd /etc/group
    sed "s/:$(($(date +%s) / 86400)):/:today:/" /etc/shadow
    find /var/people -printf '%p %m %U:%G\n' | LC_ALL=C sort
cases:
  - name: new groups
    before: sh reset
    sls: |
      plain:
        group.present: []
      daemon:
        group.present:
          - system: True
      numbered:
        group.present:
          - gid: 2000
      quoted:
        group.present:
          - gid: '2001'
      twin:
        group.present:
          - gid: 50
          - non_unique: True
      full:
        group.present:
          - members: [bob, ann]
      added:
        group.present:
          - addusers: [bob]
          - delusers: [ann]
      blank:
        group.present:
          - gid: ''
          - members: []
    run: sh show

  - name: new groups that cannot be made
    before: sh reset
    sls: |
      taken:
        group.present:
          - gid: 50
      zero:
        group.present:
          - gid: 0
      bad name:
        group.present: []
      strangers:
        group.present:
          - members: [ann, none]
    run: sh show

  - name: ids change
    before: sh reset
    sls: |
      ops:
        group.present:
          - gid: 1600
      ann:
        group.present:
          - gid: 4
      staff:
        group.present:
          - gid: 100
          - non_unique: True
      adm:
        group.present:
          - gid: 4
          - local: True
    run: sh show

  - name: members change
    before: sh reset
    sls: |
      staff:
        group.present:
          - addusers: [root, ann]
          - delusers: [bob, none]
      adm:
        group.present:
          - members: []
      ops:
        group.present:
          - members: [bob, ann]
      users:
        group.present:
          - addusers: [none, ann]
    run: sh show

  - name: groups go
    before: sh reset
    sls: |
      ops:
        group.absent: []
      staff:
        group.absent: []
      ann:
        group.absent: []
      none:
        group.absent: []
      neither:
        group.absent:
          - local: True
    run: sh show
