# The status and disk functions. Tools are stood in for where their output would change between runs.
files:
  tools/ps: |
    #!/bin/sh
    echo 'UID   PID  PPID  C STIME TTY      TIME CMD'
    echo 'root    1     0  0 08:00 ?    00:00:01 /sbin/init splash'
    echo 'www     7     1  0 08:00 ?    00:00:07   nginx:  master'
    echo 'www     8     7  0 08:00 ?    00:00:07     nginx: worker'
  tools/w: |
    #!/bin/sh
    echo 'ada  pts/0  09:12  3.00s  0.10s  0.02s vim notes'
  tools/df: |
    #!/bin/sh
    echo 'Filesystem  1024-blocks  Used Available Capacity Mounted on'
    echo "/dev/sda1$1$2     1000   400       600      40% /"
    echo '//nas/My Share     100    90        10      90% /mnt/nas'
  tools/blkid: |
    #!/bin/sh
    case "$*" in *sdz) exit 2 ;; esac
    echo '/dev/sda1: LABEL="my disk" UUID="1f0c" TYPE="ext4"'
  call: |
    chmod +x tools/*
    PATH=$PWD/tools:$PATH exec salt-call --local --out=json "$@"
  # Keeps the keys, their order and the types, and drops the figures.
  shape: |
    salt-call --local --out=json "$@" >out && sed -E 's/[0-9]+/0/g' out
cases:
  - name: processes
    run: [sh call status.procs, sh call status.pid 'ngin.:', sh call status.pid apache]
  - name: logins
    run: sh call status.w
  - name: disk usage
    run: [sh call disk.usage l, sh call disk.inodeusage]
  - name: how full a disk is
    run: [sh call disk.percent, sh call disk.percent /mnt/nas, sh call disk.percent /nowhere]
  - name: a flag that df is not given
    stderr: true
    run: sh call disk.usage z
  - name: block devices
    run: [sh call disk.blkid token=TYPE=ext4, sh call disk.blkid /dev/sdz]
  - name: the kernel and the processors of this host
    live: true
    run: [sh call status.version, sh call status.nproc, sh call status.time '%Y %%']
  - name: the shape of the counters of this host
    live: true
    run:
      - sh shape status.cpuinfo
      - sh shape status.cpustats
      - sh shape status.diskstats
      - sh shape status.diskusage / /nowhere
      - sh shape status.loadavg
      - sh shape status.meminfo
      - sh shape status.netdev
      - sh shape status.netstats
      - sh shape status.uptime
      - sh shape status.vmstats
  - name: the parts of the whole status
    live: true
    run: sh call status.all_status | grep -E '^ {8}"'
