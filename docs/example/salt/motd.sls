motd:
  file.managed:
    - name: {{ opts.root_dir }}/etc/motd
    - contents: "{{ grains.id }} is kept by Saltire."
    - makedirs: true
