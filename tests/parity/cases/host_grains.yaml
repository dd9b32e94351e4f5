# The grains that are collected, and how the static ones combine with them.
cases:
  - name: the grains file overrides the core grains but not the late ones
    files:
      etc/salt/grains: "os: Mine\nssds: [fast]\nuid: nobody\ntransactional: maybe\nrack: 7\n"
    run:
      - salt-call --local grains.item os ssds rack --out=yaml
      - salt-call --local grains.item uid transactional | grep -c -e nobody -e maybe
  - name: the grains option overrides everything
    config: "grains: {role: db, uid: nobody, site: {floor: 2}}"
    files:
      etc/salt/grains: "role: web\nsite: {city: Oslo}\n"
    run: salt-call --local grains.item role uid site --out=yaml
  - name: a deep merge reaches into collected grains but not into the option
    config: "grains_deep_merge: true\ngrains: {site: {floor: 2}}"
    files:
      etc/salt/grains: "locale_info: {timezone: Mars}\nsite: {city: Oslo}\n"
    run: salt-call --local grains.item locale_info:timezone locale_info:detectedencoding site --out=yaml
  - name: the blacklist spares only the grains option
    config: "grains_blacklist: ['os*', 'ker(nel)?', 'role']\ngrains: {osprey: 1}"
    files:
      etc/salt/grains: "role: web\nroles: [web]\n"
    run: salt-call --local grains.item os osfinger kernel role roles osprey --out=yaml
  - name: grains from the configuration and the release
    config: "append_domain: example.com"
    run: salt-call --local grains.item id server_id append_domain saltversion saltversioninfo --out=yaml
  - name: every grain of this host
    live: true
    normalise: [root]
    files:
      # The process, the version of Saltire, and what describes Salt's own Python installation.
      must_differ: |
        pid
        saltire_version
        ca_truststore
        pythonexecutable
        pythonpath
        pythonversion
        saltpath
        zmqversion
      show.py: |
        import json, sys
        must_differ = open("must_differ").read().split()
        for name, value in sorted(json.load(sys.stdin)["local"].items()):
            if name not in must_differ:
                print(name, sorted(value) if name.startswith("fqdn_ip") else repr(value))
    run: salt-call --local grains.items --out=json >grains && python3 show.py <grains
  - name: the locale and the time zone follow the environment
    live: true
    run:
      - env LC_ALL=C TZ=Asia/Tokyo salt-call --local grains.get locale_info --out=json
      - env -u LC_ALL -u LC_CTYPE LANG=xx_YY.UTF-8 TZ=EST5 salt-call --local grains.get locale_info --out=json
