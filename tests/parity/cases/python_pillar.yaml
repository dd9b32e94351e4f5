# A site's own external pillars, without a master.
files:
  srv/pillar/top.sls: "base: {'*': [plain]}"
  srv/pillar/plain.sls: "{site: {name: plain, kept: 1}}"
  srv/salt/_pillar/inventory.py: |
    def ext_pillar(minion_id, pillar, *args, **kwargs):
        call = {"args": list(args), "kwargs": kwargs, "before": pillar.get("site")}
        return {"site": {"name": minion_id}, "calls": {str(len(pillar.get("calls", {}))): call}}
  srv/salt/_pillar/facts_pillar.py: |
    def __virtual__():
        return "facts"


    def ext_pillar(minion_id, pillar, key):
        return {key: [__grains__["role"], __opts__["id"], __salt__["grains.get"]("role")]}
  srv/salt/_pillar/idle.py: |
    def ext_pillar(minion_id, pillar, *args):
        return None
  srv/salt/_pillar/broken.py: |
    def ext_pillar(minion_id, pillar, *args):
        raise OSError("the vault is sealed")
cases:
  - name: each form of arguments
    config: |
      ext_pillar:
        - inventory: one
        - inventory: [two, 3]
        - inventory: {four: 5}
        - inventory:
      pillar_dirs: ['@ROOT@/srv/salt/_pillar']
    run: salt-call --local pillar.get calls unmask=True --out=json
  - name: synced and merged
    config: |
      grains: {role: web}
      ext_pillar: [facts: seen, idle: [], inventory: []]
    run:
      - salt-call --local saltutil.sync_pillar
      - salt-call --local pillar.item site seen unmask=True
  - name: one that fails
    config: |
      ext_pillar: [broken: []]
      pillar_dirs: ['@ROOT@/srv/salt/_pillar']
    run: salt-call --local pillar.get _errors unmask=True | grep -c 'load ext_pillar broken.*vault is sealed'
  - name: one that changes the pillar that it is given
    config: |
      ext_pillar: [editor: []]
      pillar_dirs: ['@ROOT@/srv/salt/_pillar']
    files:
      srv/salt/_pillar/editor.py: |
        def ext_pillar(minion_id, pillar):
            pillar["site"]["added"] = pillar["site"].pop("kept")
            return {"other": 2}
    run: salt-call --local pillar.item site other unmask=True
