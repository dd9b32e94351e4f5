# Services where systemd is not running. Those under a booted one are in tests/system.
fixture: unchanged.sh
config: "grains: {os: Debian}"
files:
  reset: |
    rm -rf /etc/init.d /etc/rc?.d /usr/sbin/insserv /run/t-*
    mkdir /etc/init.d /etc/rc2.d /etc/rcS.d
    for name in t-up t-down t-stop t-watch t-reload t-broken; do cp script /etc/init.d/$name; done
    chmod +x /etc/init.d/*
    ln -s ../init.d/t-up /etc/rc2.d/S01t-up
    touch /run/t-up /run/t-stop /run/t-watch /run/t-reload log
    [ "$1" = offline ] || rm -f /bin/systemctl /usr/bin/systemctl
    rm -f /sbin/runlevel; echo "#!/bin/sh\necho N 2" > /sbin/runlevel; chmod +x /sbin/runlevel
  script: |
    #!/bin/sh
    name=${0##*/}
    [ $1 = status ] || echo $name $1 >> @ROOT@/log
    case $name:$1 in
      t-broken:*) exit 1;;
      *:start) touch /run/$name;;
      *:stop) rm -f /run/$name;;
      *:status) test -e /run/$name;;
    esac
cases:
  - name: init scripts
    before: sh reset
    sls: |
      t-up 1:
        service.running:
          - name: t-up
          - enable: True
      t-down 2:
        service.running:
          - name: t-down
      t-broken:
        service.running: []
      t-missing:
        service.running: []
      t-stop:
        service.dead:
          - enable: False
      t-gone:
        service.dead: []
      t-up 7:
        service.enabled:
          - name: t-up
      t-down 8:
        service.enabled:
          - name: t-down
      t-down 9:
        service.disabled:
          - name: t-down
      t-up 10:
        service.masked:
          - name: t-up
      t-watch:
        service.running:
          - sig: no-such-process-[x]
    run: cat log

  - name: init scripts that watch
    before: sh reset
    sls: |
      change:
        test.succeed_with_changes: []
      t-watch:
        service.running:
          - watch: [change]
      t-reload:
        service.running:
          - reload: True
          - watch: [change]
      t-down:
        service.dead:
          - watch: [change]
    run: cat log

  - name: functions on init scripts
    before: sh reset
    template: |
      {{ salt['service.get_all']() }}
      {{ salt['service.get_enabled']() }}
      {{ salt['service.get_disabled']() }}
      {{ salt['service.available']('t-up') }}
      {{ salt['service.missing']('t-up') }}
      {{ salt['service.enabled']('t-up') }}
      {{ salt['service.disabled']('t-down') }}
      {{ salt['service.disabled']('t-missing') }}
      {{ salt['service.status']('t-[ud]*') }}
      {{ salt['service.start']('t-down') }}
      {{ salt['service.restart']('t-broken') }}
      {{ salt['service.force_reload']('t-up') }}
      {{ salt['service.stop']('t-up') }}
      {{ salt['service.status']('t-up') }}
    run: cat log

  - name: systemd is installed but not running
    before: sh reset offline
    sls: |
      t-down:
        service.running:
          - enable: True
      t-missing 2:
        service.running:
          - name: t-missing
      t-up 3:
        service.dead:
          - name: t-up
      t-up 4:
        service.enabled:
          - name: t-up
      t-missing 5:
        service.disabled:
          - name: t-missing
      t-up 6:
        service.unmasked:
          - name: t-up
    run: cat log
