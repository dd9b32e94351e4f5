# The user, group and shadow functions, on accounts that every case first resets.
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
  - name: look-ups
    before: sh reset
    template: |
      {{ salt['user.info']('ann') }}
      {{ salt['user.info']('none') }}
      {{ salt['user.info']('bob', root='/') }}
      {{ salt['user.getent']() }}
      {{ salt['user.list_users']() }}
      {{ salt['user.list_groups']('ann') }}
      {{ salt['user.list_groups']('none') }}
      {{ salt['user.primary_group']('bob') }}
      {{ salt['user.primary_group']('none') }}
      {{ salt['user.get_loginclass']('ann') }}
      {{ salt['user.chloginclass']('ann', 'x') }}
      {{ salt['group.info']('staff') }}
      {{ salt['group.info']('none') }}
      {{ salt['group.getent']() }}
      {{ salt['shadow.info']('ann') }}
      {{ salt['shadow.info']('none') }}
      {{ salt['shadow.list_users']() }}
      {{ salt['shadow.default_hash']() }}
    run: sh show

  - name: users change
    before: sh reset
    template: |
      {{ salt['user.add']('cat', 2000, groups=['adm'], fullname='Cat', roomnumber=3) }}
      {{ salt['user.add']('cat') }}
      {{ salt['user.chuid']('cat', 2001) }}
      {{ salt['user.chuid']('cat', 0) }}
      {{ salt['user.chgid']('cat', 100) }}
      {{ salt['user.chshell']('cat', '/bin/bash') }}
      {{ salt['user.chhome']('cat', '/var/people/tabby', True) }}
      {{ salt['user.chgroups']('cat', 'staff,ops') }}
      {{ salt['user.chgroups']('cat', ['adm'], append=True) }}
      {{ salt['user.chgroups']('cat', ['none']) }}
      {{ salt['user.chfullname']('cat', None) }}
      {{ salt['user.chroomnumber']('cat', 4) }}
      {{ salt['user.chworkphone']('cat', '5') }}
      {{ salt['user.chhomephone']('cat', '6,7') }}
      {{ salt['user.chother']('ann', 'z') }}
      {{ salt['user.info']('cat') }}
      {{ salt['user.delete']('bob', remove=True) }}
      {{ salt['user.delete']('bob') }}
    run: sh show

  - name: groups change
    before: sh reset
    template: |
      {{ salt['group.add']('new', 2000) }}
      {{ salt['group.add']('new') }}
      {{ salt['group.add']('low', system=True) }}
      {{ salt['group.chgid']('new', 2001) }}
      {{ salt['group.chgid']('new', 4) }}
      {{ salt['group.chgid']('none', 4) }}
      {{ salt['group.adduser']('new', 'ann') }}
      {{ salt['group.adduser']('new', 'none') }}
      {{ salt['group.deluser']('staff', 'ann') }}
      {{ salt['group.deluser']('staff', 'root') }}
      {{ salt['group.deluser']('none', 'root') }}
      {{ salt['group.members']('ops', 'bob,root') }}
      {{ salt['group.members']('adm', '') }}
      {{ salt['group.delete']('low') }}
      {{ salt['group.delete']('ann') }}
    run: sh show

  - name: passwords change
    before: sh reset
    template: |
      {{ salt['shadow.set_password']('bob', '$6$a$b') }}
      {{ salt['shadow.set_password']('none', 'x') }}
      {{ salt['shadow.lock_password']('bob') }}
      {{ salt['shadow.lock_password']('bob') }}
      {{ salt['shadow.unlock_password']('bob') }}
      {{ salt['shadow.unlock_password']('none') }}
      {{ salt['shadow.del_password']('root') }}
      {{ salt['shadow.set_date']('ann', '2020-01-01') }}
      {{ salt['shadow.set_mindays']('ann', 1) }}
      {{ salt['shadow.set_maxdays']('ann', -1) }}
      {{ salt['shadow.set_warndays']('ann', 3) }}
      {{ salt['shadow.set_inactdays']('ann', 4) }}
      {{ salt['shadow.set_expire']('ann', 30000) }}
      {{ salt['shadow.set_expire']('none', 1) }}
    run: sh show

  - name: a user with no line in the shadow file
    before: [sh reset, sed -i /^bob/d /etc/shadow]
    template: |
      {{ salt['shadow.info']('bob') }}
      {{ salt['shadow.set_mindays']('bob', 1) }}
      {{ salt['shadow.set_password']('bob', '$6$a$b') }}
    run: sh show

  - name: hashes
    before: sh reset
    template: |
      {{ salt['shadow.gen_password']('secret', 'pepper') }}
      {{ salt['shadow.gen_password']('secret', 'pepper', 'sha256') }}
      {{ salt['shadow.gen_password']('', 'a') }}
      {{ salt['shadow.gen_password']('sécret' * 30, 'a.salt/longer.than.sixteen') }}
      {{ salt['shadow.gen_password']('secret', 'rounds=1000$x', 'sha256') }}
      {{ salt['shadow.gen_password']('secret') | length }}
    run: 'true'

  - name: another root
    before: [sh reset, mkdir -p /srv/image/etc, cd /etc && cp passwd group shadow login.defs /srv/image/etc]
    template: |
      {{ salt['group.add']('new', 2000, root='/srv/image') }}
      {{ salt['user.add']('cat', fullname='Cat', createhome=False, root='/srv/image') }}
      {{ salt['user.chshell']('cat', '/bin/bash', root='/srv/image') }}
      {{ salt['shadow.set_mindays']('cat', 3, root='/srv/image') }}
      {{ salt['user.list_users'](root='/srv/image') }}
      {{ salt['user.list_users']() }}
      {{ salt['group.info']('new', root='/srv/image') }}
      {{ salt['group.delete']('ops', root='/srv/image') }}
    run: cd /srv/image/etc && cat passwd group

  - name: exit codes
    before: sh reset
    run:
      - salt-call --local user.add ann
      - salt-call --local user.chshell none /bin/sh
      - salt-call --local user.rename ann bob
      - salt-call --local group.delete ops
