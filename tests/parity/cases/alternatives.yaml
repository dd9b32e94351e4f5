# Alternatives, with the real update-alternatives.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
dropped: true
files:
  reset: |
    for name in one two three; do touch /opt/$name; done
    update-alternatives --quiet --install /opt/viewer viewer /opt/one 10
    update-alternatives --quiet --install /opt/viewer viewer /opt/two 20
cases:
  - name: installing
    before: sh reset
    sls: |
      new:
        alternatives.install: [link: /opt/new, path: /opt/one, priority: 30]
      lower:
        alternatives.install: [name: viewer, link: /opt/viewer, path: /opt/three, priority: -5]
      known:
        alternatives.install: [name: viewer, link: /opt/viewer, path: /opt/one, priority: 99]
      nowhere:
        alternatives.install: [link: /opt/nowhere, path: /opt/absent, priority: 1]
    run: update-alternatives --query viewer; readlink -f /opt/new
  - name: choosing
    before: sh reset
    sls: |
      viewer:
        alternatives.set: [path: /opt/one]
      stranger:
        alternatives.set: [name: viewer, path: /opt/three]
    run:
      - readlink -f /opt/viewer
      - salt-call --local --out=json state.single alternatives.auto viewer test=True | grep -E '"(comment|result)"' | sort | tr -d ,
      - salt-call --local --out=json state.single alternatives.auto viewer | grep -E '"(comment|result)"' | sort | tr -d ,
      - readlink -f /opt/viewer
  - name: removing
    before: sh reset
    sls: |
      viewer:
        alternatives.remove: [path: /opt/two]
      automatic:
        alternatives.auto: [name: viewer]
  - name: functions
    run:
      - sh reset
      - salt-call --local alternatives.install viewer /opt/viewer /opt/three 30
      - salt-call --local alternatives.set viewer /opt/one
      - salt-call --local alternatives.display viewer
      - salt-call --local alternatives.show_link viewer
      - salt-call --local alternatives.check_exists viewer /opt/two
      - salt-call --local alternatives.check_installed viewer /opt/two
      - salt-call --local alternatives.auto viewer
      - salt-call --local alternatives.remove viewer /opt/three
      - salt-call --local alternatives.set viewer /opt/three
