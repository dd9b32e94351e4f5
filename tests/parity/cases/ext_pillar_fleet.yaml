# External pillars that a master compiles.
setup: fleet
config: |
  ext_pillar:
    - file_tree: {root_dir: '@ROOT@/tree'}
    - cmd_yaml: "echo 'me: %s'"
files:
  tree/hosts/web1/motd: "Hello\n"
  tree/nodegroups/webs/group: "webs\n"
  srv/salt/show.jinja: "{{ pillar.motd }}"
cases:
  - name: each minion gets its own, as text
    before: salt '*' saltutil.refresh_pillar wait=True > /dev/null
    run:
      - salt web1 pillar.items unmask=True --out=yaml
      - salt db1 pillar.items unmask=True --out=yaml
      - salt web1 slsutil.renderer salt://show.jinja default_renderer=jinja
