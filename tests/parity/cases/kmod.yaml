# Kernel modules, with stand-ins for the programs.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
cases:
  - name: loading
    before: printf '# Boot\n#dummy_hcd\n' > /etc/modules-load.d/salt_managed.conf
    sls: |
      bridge: kmod.present
      busy: kmod.present
      broken: kmod.present
      missing: kmod.present
      dummy:
        kmod.present:
          - persist: True
      dummy_hcd:
        kmod.present:
          - persist: True
      loaded:
        kmod.present:
          - persist: True
    run: cat /etc/modules-load.d/salt_managed.conf /run/calls
  - name: removing
    before: printf 'loaded\ndummy\n' > /etc/modules-load.d/salt_managed.conf
    sls: |
      busy: kmod.absent
      dummy: kmod.absent
      several:
        kmod.absent:
          - mods: [loaded, stp]
          - persist: True
    run: cat /etc/modules-load.d/salt_managed.conf /run/calls
  - name: functions
    run:
      - salt-call --local kmod.available
      - salt-call --local kmod.check_available nf_nat
      - salt-call --local --out=json kmod.lsmod
      - salt-call --local kmod.load 'dummy numdummies=2' persist=True
      - salt-call --local kmod.load broken
      - salt-call --local kmod.mod_list True
      - salt-call --local kmod.is_loaded dummy
      - salt-call --local kmod.remove dummy
      - cat /etc/modules-load.d/salt_managed.conf /run/calls
