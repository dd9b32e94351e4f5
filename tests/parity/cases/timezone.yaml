# The time zone, with files alone and with a stand-in for timedatectl.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
files:
  timedatectl: |
    #!/bin/sh
    case $1 in
      '') echo "  Time zone: $(readlink /etc/localtime | cut -d/ -f5-) (X, +0000)"
          echo "  RTC in local TZ: $(test -e /run/local && echo yes || echo no)" ;;
      set-local-rtc) echo "$@" >> /run/calls; rm /run/local ;;
      *) echo "$@" >> /run/calls ;;
    esac
cases:
  - name: files alone
    sls: |
      Etc/UTC: timezone.system
      Asia/Kolkata:
        timezone.system:
          - utc: False
      again:
        timezone.system:
          - name: Asia/Kolkata
    run:
      - readlink /etc/localtime; cat /etc/timezone /etc/adjtime /run/calls
      - salt-call --local timezone.get_zone
      - salt-call --local timezone.get_zonecode
      - salt-call --local --out=json timezone.get_offset
      - salt-call --local timezone.get_hwclock
      - salt-call --local timezone.zone_compare Etc/UTC
  - name: the zone and the clock through timedatectl
    before: install timedatectl /usr/bin; touch /run/local
    sls: |
      Pacific/Marquesas: timezone.system
    run:
      - readlink /etc/localtime; cat /etc/timezone /run/calls
      - salt-call --local --out=json timezone.get_offset
  - name: the clock in rcS
    before: printf '# Boot\nUTC=no\n' > /etc/default/rcS
    sls: |
      Etc/UTC: timezone.system
    run: cat /etc/default/rcS
  - name: red hat
    config: "grains: {os: Rocky, os_family: RedHat}"
    run:
      - mkdir /etc/sysconfig; echo 'ZONE="Etc/UTC"' > /etc/sysconfig/clock
      - salt-call --local timezone.set_zone Asia/Tokyo
      - readlink /etc/localtime; cat /etc/sysconfig/clock /etc/timezone
