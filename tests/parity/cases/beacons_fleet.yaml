# Managing a running minion's beacons, and firing events from states.
setup: fleet
config: "state_output_profile: false"
files:
  srv/salt/present.sls: |
    memory:
      beacon.present:
        - beacon_module: memusage
        - percent: {{ pillar.get('percent', 101) }}
  srv/salt/switches.sls: |
    stop: {beacon.disabled: [name: memory]}
    start: {beacon.enabled: [name: memory]}
    remove: {beacon.absent: [name: memory]}
  srv/salt/unsound.sls: "load: {beacon.present: [interval: 5]}"
  srv/salt/events.sls: |
    one/event: {event.send: [data: {a: 1}]}
    unshown: {event.fire_master: [show_changed: false]}
    idle: event.wait
    watching: {event.wait: [data: {b: 2}, watch: [event: one/event]]}
  srv/salt/watched.sls: |
    /dev/shm: {file.exists: [beacon: true]}
    no-such-service: {service.dead: [beacon: true, beacon_data: {delay: 5}]}
    /etc: {file.directory: [beacon: false]}
cases:
  - name: add, change and delete
    run:
      - salt web1 beacons.list
      - "salt web1 beacons.add memusage '[{percent: 101%}, {interval: 60}]' test=True"
      - "salt web1 beacons.add memusage '[{percent: 101%}, {interval: 60}]'"
      - "salt web1 beacons.add memusage '[{percent: 5}]'"
      - "salt web1 beacons.modify memusage '[{percent: 102%}, {interval: 60}]'"
      - "salt web1 beacons.modify memusage '[{percent: 102%}, {interval: 60}]'"
      - "salt web1 beacons.modify load '[{percent: 1}]'"
      - salt web1 beacons.disable_beacon memusage
      - salt web1 beacons.disable
      - salt web1 beacons.list
      - salt web1 beacons.enable_beacon memusage
      - salt web1 beacons.enable_beacon load
      - salt web1 beacons.enable
      - salt web1 beacons.delete memusage
      - salt web1 beacons.list return_yaml=False
      - salt web1 beacons.reset
      - salt web1 saltutil.refresh_beacons
  - name: unsound settings
    run:
      - "salt web1 beacons.add nothing '[{a: 1}]'"
      - "salt web1 beacons.add memusage '[{interval: 1}]'"
      - "salt web1 beacons.add service '[{services: [a]}]'"
      - "salt web1 beacons.add load '[{averages: {1m: [1], 5m: [0, 1], 15m: [0, 1]}}]'"
  - name: states
    run:
      - salt web2 state.apply present test=True
      - salt web2 state.apply present
      - salt web2 state.apply present
      - "salt web2 state.apply present pillar='{percent: 102}'"
      - salt web2 state.apply switches test=True
      - salt web2 state.apply switches
      - salt web2 state.apply switches
      - salt web2 state.apply unsound
  - name: the beacon argument
    run: "salt web2 state.apply watched test=True | grep -A4 'ID: beacon_'"
  - name: events
    run:
      - salt db1 state.apply events test=True
      - salt db1 state.apply events
      - "salt db1 event.fire '{a: 1}' some/tag"
