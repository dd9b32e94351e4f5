# Access control lists, with the real getfacl and setfacl.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
normalise: [root]
files:
  reset: |
    umask 022
    mkdir -p work/tree/sub
    cd work
    touch file shared forced tree/leaf
    setfacl -m u:ann:r--,u:bob:r--,g:staff:rw- shared forced
cases:
  - name: granting
    before: sh reset
    sls: |
      new:
        acl.present: [name: @ROOT@/work/file, acl_type: user, acl_name: ann, perms: rw]
      changed:
        acl.present: [name: @ROOT@/work/shared, acl_type: group, acl_name: staff, perms: r-x]
      same:
        acl.present: [name: @ROOT@/work/shared, acl_type: user, acl_name: ann, perms: r]
      owner:
        acl.present: [name: @ROOT@/work/file, acl_type: user, acl_name: root, perms: rw]
      forced:
        acl.present: [name: @ROOT@/work/forced, acl_type: user, acl_name: bob, perms: rwx, force: True]
      deep:
        acl.present: [name: @ROOT@/work/tree, acl_type: user, acl_name: bob, perms: rX, recurse: True]
      inherited:
        acl.present: [name: @ROOT@/work/tree, acl_type: 'default:group', acl_name: staff, perms: rwx, recurse: True]
      missing:
        acl.present: [name: @ROOT@/work/missing, acl_type: user, acl_name: ann, perms: r]
      unknown:
        acl.present: [name: @ROOT@/work/file, acl_type: people, acl_name: ann, perms: r]
    run: cd work; getfacl file shared forced tree tree/leaf tree/sub
  - name: lists and removal
    before: sh reset; setfacl -m u:bob:r work/tree/leaf
    sls: |
      new:
        acl.list_present: [name: @ROOT@/work/file, acl_type: user, acl_names: [ann, bob], perms: rw]
      changed:
        acl.list_present: [name: @ROOT@/work/forced, acl_type: user, acl_names: [ann, bob], perms: rwx]
      gone:
        acl.list_absent: [name: @ROOT@/work/shared, acl_type: user, acl_names: [ann, bob]]
      one:
        acl.absent: [name: @ROOT@/work/shared, acl_type: group, acl_name: staff]
      deep:
        acl.absent: [name: @ROOT@/work/tree, acl_type: user, acl_name: bob, recurse: True]
    run: cd work; getfacl file shared forced tree/leaf
  - name: functions
    run:
      - sh reset; chmod 3755 work/tree; chmod g-w work/shared
      - salt-call --local acl.modfacl d:u ann rx @ROOT@/work/tree
      - salt-call --local acl.delfacl user ann @ROOT@/work/forced
      - salt-call --local --out=yaml acl.getfacl @ROOT@/work/tree @ROOT@/work/shared
      - salt-call --local acl.wipefacls @ROOT@/work/tree recursive=True
      - salt-call --local acl.getfacl
      - cd work; getfacl forced tree
