# Reading and changing grains.
files:
  etc/salt/grains: |
    roles: [web, cache]
    app: {port: 80, 1: one}
    rack: r7
cases:
  - name: reading
    run:
      - salt-call --local grains.get roles:-1
      - salt-call --local grains.get 'app|absent' 5 delimiter='|'
      - salt-call --local grains.item id app:1 absent default=none sanitize=True
      - salt-call --local grains.has_value app:port
      - salt-call --local grains.equals app:port 80
  - name: choosing by grain
    run:
      - "salt-call --local grains.filter_by '{c*: 1, w*: 2}' roles"
      - "salt-call --local grains.filter_by '{all: {a: 1, b: {c: 1}}, r7: {b: {d: 2}}}' rack '{a: 3}' base=all"
      - "salt-call --local grains.filter_by '{other: 1}' absent default=other"
  - name: setting whole grains
    run:
      - "salt-call --local grains.setvals '{when: \"1.10\", é: [true, null]}'"
      - salt-call --local grains.setval rack None destructive=True
      - salt-call --local grains.setval app 1
      - cat etc/salt/grains
  - name: setting by path
    run:
      - salt-call --local grains.set app:port 80 --out=json
      - salt-call --local grains.set roles:web:port 8080 force=True --out=json
      - salt-call --local grains.set roles:db 1
      - salt-call --local grains.set app 1
      - salt-call --local grains.set rack '[1]'
      - salt-call --local grains.set rack:slot 2
  - name: lists
    run:
      - salt-call --local grains.append roles '[db, mail]'
      - salt-call --local grains.append roles web
      - salt-call --local grains.append new:port 81
      - salt-call --local grains.append rack r8 convert=True
      - salt-call --local grains.remove roles cache
      - salt-call --local grains.remove roles cache
  - name: deleting
    run:
      - salt-call --local grains.delval rack
      - salt-call --local grains.delkey roles
      - salt-call --local grains.delkey app:1 --out=yaml
      - salt-call --local grains.delkey app force=True
      - cat etc/salt/grains
