web:
  group.present:
    - gid: 2000
  user.present:
    - uid: 2000
    - gid: web
    - fullname: Web content
    - shell: /usr/sbin/nologin
    - password: $6$pepper$notreal
    - date: 20000
    - require:
      - group: web

nginx:
  pkg.installed: []
  service.running:
    - enable: True
    - reload: True
    - require:
      - pkg: nginx
    - watch:
      - file: /etc/nginx/conf.d/site.conf

/etc/nginx/conf.d/site.conf:
  file.managed:
    - source: salt://files/site.conf
    - template: jinja
    - group: web
    - mode: '0640'
    - context:
        greeting: {{ salt['pillar.get']('greeting', 'Hello') }}
    - require:
      - pkg: nginx
      - user: web
