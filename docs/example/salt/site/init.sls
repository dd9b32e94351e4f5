site config:
  file.managed:
    - name: {{ opts.root_dir }}/etc/site.conf
    - source: salt://site/site.conf.jinja
    - template: jinja
    - mode: 640
    - makedirs: true

reload the site:
  cmd.run:
    - name: echo reloaded
    - onchanges:
      - file: site config
