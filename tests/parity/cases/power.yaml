# Restarting and stopping, with stand-ins for the programs.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
cases:
  - name: each program gets its words
    template: |
      {{ [salt.system.reboot(), salt.system.reboot(5), salt.system.shutdown(), salt.system.shutdown('23:30')] }}
      {{ [salt.system.halt(), salt.system.poweroff(), salt.system.init(3)] }}
    run: cat /run/calls
  - name: a refusal
    run:
      - echo 'echo Not now >&2; exit 3' >> /usr/sbin/shutdown
      - salt-call --local --retcode-passthrough system.reboot 1
  - name: the clock is read
    run:
      - salt-call --local system.get_system_date_time "'-0330'" | tr 0-9 N
      - salt-call --local system.get_system_time | tr 0-9AP N
      - salt-call --local system.get_system_date | sed 's/[A-Z][a-z][a-z] /Day /' | tr 0-9 N
