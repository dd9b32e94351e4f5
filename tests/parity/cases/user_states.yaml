# user.present and user.absent, on accounts that every case first resets.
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
  - name: new users
    before: sh reset
    sls: |
      plain:
        user.present: []
      daemon:
        user.present:
          - system: True
          - createhome: False
          - shell: /bin/false
          - home: /var/none
          - nologinit: True
      full:
        user.present:
          - uid: 2000
          - gid: ops
          - home: /var/people/elsewhere
          - shell: /bin/bash
          - fullname: Zoë Full
          - roomnumber: 12
          - workphone: 555
          - homephone: 556
          - other: a,b
          - groups: [adm, staff]
          - optional_groups: [users, none]
      twin:
        user.present:
          - uid: 1000
          - gid: 1000
          - unique: False
    run: sh show

  - name: own groups of new users
    before: sh reset
    sls: |
      ops:
        user.present:
          - groups: [ops, adm]
      loner:
        user.present:
          - usergroup: False
      owner:
        user.present:
          - usergroup: True
      staff:
        user.present: []
      adm:
        user.present:
          - usergroup: True
    run: sh show

  - name: new users that cannot be made
    before: sh reset
    sls: |
      taken:
        user.present:
          - uid: 1000
      nogid:
        user.present:
          - gid: none
      nogroups:
        user.present:
          - groups: [adm, none, neither]
      comma:
        user.present:
          - fullname: Last, First
      bad name:
        user.present: []
    run: sh show

  - name: passwords of new users
    before: sh reset
    sls: |
      hashed:
        user.present:
          - password: $6$pepper$new
      open:
        user.present:
          - empty_password: True
      both:
        user.present:
          - password: $6$pepper$new
          - empty_password: True
          - date: 5
      starred:
        user.present:
          - password: '*'
      aged:
        user.present:
          - date: 0
          - mindays: 1
          - maxdays: 30
          - inactdays: 5
          - warndays: 3
          - expire: 30000
      zeroes:
        user.present:
          - mindays: 0
          - warndays: 0
          - expire: 0
      dated:
        user.present:
          - expire: '2040-01-01'
    run: sh show

  - name: empty arguments
    before: sh reset
    sls: |
      ann:
        user.present:
          - uid: ''
          - gid:
          - home: ''
          - shell: ''
          - password: False
          - groups:
          - optional_groups: []
      fresh:
        user.present:
          - uid: ''
          - shell: ''
          - groups: []
          - loginclass: staff
    run: sh show

  - name: shell and GECOS
    before: sh reset
    sls: |
      ann:
        user.present:
          - shell: /bin/bash
          - fullname: ''
          - roomnumber: 7
          - other: ''
      bob:
        user.present:
          - fullname: Bob
          - workphone: 1
          - homephone: 2
      dan:
        user.present:
          - fullname: a:b
    run: sh show

  - name: ids need leave to change
    before: sh reset
    sls: |
      ann 1:
        user.present:
          - name: ann
          - uid: 2000
          - gid: ops
      bob 2:
        user.present:
          - name: bob
          - gid: 4
      bob 3:
        user.present:
          - name: bob
          - usergroup: True
          - gid: users
      dan:
        user.present:
          - gid: none
      ann 5:
        user.present:
          - name: ann
          - uid: '1000'
    run: sh show

  - name: ids change
    before: sh reset
    sls: |
      ann:
        user.present:
          - uid: 2000
          - gid: ops
          - allow_uid_change: True
          - allow_gid_change: True
      bob:
        user.present:
          - gid: 4
          - allow_gid_change: True
          - groups: [adm]
      dan:
        user.present:
          - uid: 1001
          - allow_uid_change: True
    run: sh show

  - name: groups are replaced
    before: sh reset
    sls: |
      ann:
        user.present:
          - groups: [ops, ann]
      bob:
        user.present:
          - groups: []
      dan:
        user.present:
          - optional_groups: [none]
    run: sh show

  - name: groups are added
    before: sh reset
    sls: |
      ann:
        user.present:
          - groups: [ops]
          - remove_groups: False
      bob:
        user.present:
          - optional_groups: [adm, none]
      dan:
        user.present:
          - groups: []
          - remove_groups: False
    run: sh show

  - name: groups that share an id
    before: [sh reset, groupadd -o -g 50 crew, groupadd -o -g 100 people, groupadd -o -g 1000 anne]
    sls: |
      ann:
        user.present:
          - groups: [adm, staff]
      bob 2:
        user.present:
          - name: bob
          - groups: [crew]
      bob 3:
        user.present:
          - name: bob
          - groups: [ops, people]
    run: sh show

  - name: groups that an earlier state makes
    before: sh reset
    sls: |
      late:
        group.present:
          - gid: 1600
      ann:
        user.present:
          - groups: [late]
      newcomer:
        user.present:
          - gid: late
          - groups: [late]
      bob:
        user.present:
          - groups: [staff, late]
    run: sh show

  - name: homes move
    before: sh reset
    sls: |
      ann:
        user.present:
          - home: /var/people/moved
          - persist_home: True
      bob:
        user.present:
          - home: /var/people/none
          - createhome: False
      dan:
        user.present:
          - home: /var/people/bob
    run: sh show

  - name: passwords change
    before: sh reset
    sls: |
      ann:
        user.present:
          - password: $6$pepper$new
          - date: 200
      bob:
        user.present:
          - password: $6$pepper$first
          - enforce_password: False
          - date: 200
      dan:
        user.present:
          - password: $6$pepper$new
          - enforce_password: False
    run: sh show

  - name: a plain password keeps its salt
    before: [sh reset, "usermod -p '$5$grains$old' bob", chage -d 100 bob]
    sls: |
      ann:
        user.present:
          - password: secret
          - hash_password: True
          - date: 200
      bob:
        user.present:
          - password: sécret
          - hash_password: True
          - date: 200
    run: sh show

  - name: passwords are emptied, locked and unlocked
    before: [sh reset, "usermod -p '!$6$pepper$old' bob"]
    sls: |
      ann:
        user.present:
          - password_lock: True
      bob:
        user.present:
          - password_lock: False
      dan:
        user.present:
          - empty_password: True
    run: sh show

  - name: ageing changes
    before: sh reset
    sls: |
      ann:
        user.present:
          - date: 0
          - mindays: 2
          - maxdays: -1
          - inactdays: 0
          - warndays: 14
          - expire: 30000
      bob:
        user.present:
          - expire: -1
          - maxdays: '9'
    run: sh show

  - name: local look-ups
    before: sh reset
    sls: |
      ann:
        user.present:
          - local: True
          - shell: /bin/bash
          - groups: [adm]
      none:
        user.absent:
          - local: True
    run: sh show

  - name: users go
    before: sh reset
    sls: |
      ann:
        user.absent:
          - purge: True
      bob:
        user.absent:
          - force: True
      none:
        user.absent: []
    run: sh show
