# The grains states.
files:
  etc/salt/grains: |
    tier: gold
    roles: [web, cache]
    app: {port: 80, tags: [a]}
    blank: null
    pair: {a: 1}
cases:
  - name: present
    sls: |
      tier: {grains.present: [value: silver]}
      rack: {grains.present: [value: 7]}
      same: {grains.present: [name: 'app:port', value: 80]}
      app/db/host: {grains.present: [value: [a, 2], delimiter: /]}
      roles: {grains.present: [value: one]}
      pair: {grains.present: [value: one, force: true]}
      has: {grains.exists: [name: 'app,tags', delimiter: ',']}
      lacks: grains.exists
    run: cat etc/salt/grains
  - name: absent
    sls: |
      blank: {grains.absent: [destructive: true]}
      app:port: {grains.absent: [destructive: true]}
      roles: grains.absent
      pair: {grains.absent: [destructive: true, force: true]}
      none: grains.absent
      tier: grains.absent
    run: cat etc/salt/grains
  - name: lists
    files:
      etc/salt/grains: "{tier: gold, roles: [web], duties: [web], spare: [web, cache], app: {tags: [a]}}"
    sls: |
      one: {grains.list_present: [name: roles, value: db]}
      several: {grains.list_present: [name: duties, value: [web, db, dns]]}
      known: {grains.list_present: [name: roles, value: [web]]}
      new: {grains.list_present: [name: zones, value: [1, 2]]}
      again: {grains.list_present: [name: zones, value: 2]}
      nested: {grains.list_present: [name: 'app:tags', value: b]}
      text: {grains.list_present: [name: tier, value: b]}
      out: {grains.list_absent: [name: spare, value: [cache, none]]}
      no list: {grains.list_absent: [name: tier, value: gold]}
      no grain: {grains.list_absent: [name: none, value: a]}
    run: cat etc/salt/grains
  - name: append
    sls: |
      roles: {grains.append: [value: db]}
      app:tags: {grains.append: [value: a]}
      tier: {grains.append: [value: silver, convert: true]}
      blank: {grains.append: [value: a, convert: true]}
      pair: {grains.append: [value: a]}
      none: {grains.append: [value: a]}
    run: cat etc/salt/grains
