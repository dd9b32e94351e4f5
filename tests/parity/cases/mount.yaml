# Mounts of tmpfs in the throwaway root's own namespace, with the real mount. Swap has stand-ins.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
files:
  show: |
    cat /etc/fstab /run/calls
    findmnt --list --noheadings --output TARGET,SOURCE,VFS-OPTIONS | grep '^/mnt/' | tr -s ' '
cases:
  - name: new mounts
    before: mkdir -p /mnt/plain /mnt/wrong /run/source
    sls: |
      /mnt/plain/:
        mount.mounted: [device: plain, fstype: tmpfs]
      /mnt/made:
        mount.mounted: [device: made, fstype: tmpfs, mkmnt: True, opts: [noexec, size=1m, nofail], dump: 1, pass_num: 2]
      /mnt/passing:
        mount.mounted: [device: passing, fstype: tmpfs, mkmnt: True, opts: 'nosuid,nodev', persist: False]
      /mnt/bound:
        mount.mounted: [device: /run/source, fstype: none, opts: bind, mkmnt: True]
      /mnt/absent:
        mount.mounted: [device: absent, fstype: tmpfs]
      /mnt/later:
        mount.mounted: [device: later, fstype: tmpfs, mount: False, mkmnt: True]
      /mnt/never:
        mount.mounted: [device: 'nas:/never', fstype: nfs, mount: False]
      /mnt/wrong:
        mount.mounted: [device: '', fstype: tmpfs]
    run: sh show
  - name: mounts that differ
    before:
      - for name in options device excused hidden listed; do mkdir -p /mnt/$name; mount -t tmpfs $name /mnt/$name; done
      - echo 'listed /mnt/listed tmpfs noexec' >> /etc/fstab
    sls: |
      /mnt/options:
        mount.mounted: [device: options, fstype: tmpfs, opts: 'ro,noexec']
      /mnt/device:
        mount.mounted: [device: other, fstype: tmpfs]
      /mnt/excused:
        mount.mounted: [device: other, fstype: tmpfs, device_name_regex: [exc.*], persist: False]
      /mnt/hidden:
        mount.mounted: [device: hidden, fstype: tmpfs, opts: 'nodev,nosuid', hidden_opts: nodev, extra_mount_invisible_options: [nosuid]]
      /mnt/listed:
        mount.mounted: [device: listed, fstype: tmpfs]
    run: sh show
  - name: an option that is dropped
    files:
      srv/salt/first.sls: "/mnt/a: {mount.mounted: [device: a, fstype: tmpfs, opts: [noexec, nodev], mkmnt: True]}"
    before: salt-call --local state.apply first > /dev/null
    sls: |
      /mnt/a:
        mount.mounted: [device: a, fstype: tmpfs, opts: nodev]
    run: sh show
  - name: unmounting
    before:
      - for name in plain purged named; do mkdir -p /mnt/$name; mount -t tmpfs $name /mnt/$name; done
      - for name in plain purged idle other; do echo "$name /mnt/$name tmpfs defaults 0 0"; done >> /etc/fstab
    sls: |
      /mnt/plain: mount.unmounted
      /mnt/purged:
        mount.unmounted: [persist: True]
      /mnt/named:
        mount.unmounted: [device: named, persist: True]
      /mnt/idle:
        mount.unmounted: [persist: True]
      /mnt/other:
        mount.unmounted: [device: stranger, persist: True]
    run: sh show
  - name: entries and swap
    before:
      - mkdir -p /mnt/new; touch /run/one /run/two; swapon /run/two
      - for name in changed kept gone; do echo "$name /mnt/$name tmpfs defaults 0 0"; done >> /etc/fstab
    sls: |
      new:
        mount.fstab_present: [fs_file: /mnt/new/, fs_vfstype: tmpfs, fs_mntops: [noexec]]
      /dev/absent:
        mount.fstab_present: [fs_file: /mnt/disk, fs_vfstype: ext4, fs_passno: 2, mount: False]
      changed:
        mount.fstab_present: [fs_file: /mnt/changed, fs_vfstype: tmpfs, fs_mntops: ro]
      kept:
        mount.fstab_present: [fs_file: /mnt/kept, fs_vfstype: tmpfs, fs_mntops: ro, not_change: True]
      gone:
        mount.fstab_absent: [fs_file: /mnt/gone]
      /run/one: mount.swap
      /run/two: mount.swap
      /run/none:
        mount.swap: [persist: False]
    run: sh show
  - name: functions
    template: |
      {% set mount = salt.mount %}
      {{ mount.mount('/mnt/a', 'a', True, 'tmpfs', 'noexec') }} {{ mount.is_mounted('/mnt/a') }}
      {{ mount.remount('/mnt/a', 'a', opts='ro,nodev') }}
      {% set active = mount.active()['/mnt/a'] %}{{ active.opts[:3] }} {{ active.device }} {{ active.alt_device }} {{ active.fstype }}
      {% set active = mount.active(True)['/mnt/a'] %}{{ active | list }} {{ active.opts }} {{ active.superopts[0] }} {{ active.root }} {{ active.device_uuid }}
      {{ mount.get_mount_from_path('/mnt/a/b') }} {{ mount.get_device_from_path('/mnt/a/b') }}
      {{ mount.umount('/mnt/a') }} {{ mount.umount('/mnt/a') }}
      {{ mount.set_fstab('/mnt/a', '/dev/a', 'xfs', test=True) }} {{ mount.set_fstab('/mnt/a', '/dev/a', 'xfs', 'ro,nodev') }}
      {{ mount.set_fstab('/mnt/a', '/dev/a', 'xfs', ['nodev', 'ro']) }} {{ mount.set_fstab('/mnt/b', '/dev/a', 'xfs') }}
      {{ mount.set_fstab('/mnt/b', '//nas/my\\ share', 'cifs', match_on=['name', 'fstype']) }}
      {{ mount.fstab() }} {{ mount.rm_fstab('/mnt/b', '/dev/a') }}
      {{ mount.swapon('/etc/fstab', 5) }} {{ mount.swapon('/etc/fstab').new }} {{ mount.swaps() }}
      {{ mount.swapoff('/etc/fstab') }} {{ mount.swapoff('/etc/fstab') }}
    run: sh show
  - name: a file system that cannot be remounted
    files:
      helper: |
        #!/bin/sh
        echo helper "$@" >> /run/calls
        exec mount -i -t tmpfs -o "$4" "$1" "$2"
    before: install helper /usr/sbin/mount.fuse.demo; mkdir /mnt/a; mount -t tmpfs a /mnt/a
    sls: |
      /mnt/a:
        mount.mounted: [device: a, fstype: fuse.demo, opts: noexec]
    run: sh show
