fixture: apt.sh
cases:
  - name: reading
    before: cp one.list two.sources /etc/apt/sources.list.d
    files:
      one.list: |
        # A note.
        deb [arch=s390x,arm64 signed-by=/k.gpg] file:/one/ stable main contrib # why
        # deb-src file:/one/ stable main
        deb file:/flat ./
        deb cdrom:[Debian 12 DVD]/ stable main
      two.sources: |
        # A note.
        Types: deb deb-src
        URIs: file:/two
        Suites: stable backports
        Components: main
        Signed-By: /k.gpg

        Types: deb
        URIs: file:/three
        Suites: stable
        Components: main
        Enabled: no
        Architectures: s390x
        Signed-By: /k.gpg
      srv/salt/calls.jinja: |
        {% for uri, sources in salt['pkg.list_repos']()|dictsort %}{% for source in sources -%}
        {{ uri }} {{ source|json }}
        {% endfor %}{% endfor -%}
        {% for line in ['deb file:/one stable contrib', 'deb file:/one stable other', 'deb-src file:/two backports', 'nonsense'] -%}
        {{ salt['pkg.get_repo'](line)|json }}
        {% endfor %}
    run: &calls salt-call --local slsutil.renderer salt://calls.jinja default_renderer=jinja

  - name: of several keys the first
    before: /srv/apt/sign; mkdir -p srv/salt; cp /srv/apt/key.asc srv/salt
    files:
      srv/salt/keys.sls: |
        deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main:
          pkgrepo.managed: [file: /etc/apt/sources.list.d/vendor.list, key_url: salt://key.asc, key_text: other, aptkey: False]
    run:
      - salt-call --local state.apply keys > /dev/null
      - cmp /srv/apt/key.gpg /etc/apt/keyrings/vendor.gpg

  - name: a signed repository
    before: /srv/apt/sign; mkdir -p srv/salt; cp /srv/apt/key.asc srv/salt
    sls: |
      deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main:
        pkgrepo.managed:
          - humanname: The vendor
          - file: /etc/apt/sources.list.d/vendor.list
          - key_url: salt://key.asc
          - aptkey: False
          - clean_file: True
      product: pkg.installed
    run:
      - &show cd /etc/apt; grep -r '' sources.list sources.list.d | sort -s -t ':' -k 1,1
      - cmp /srv/apt/key.gpg /etc/apt/keyrings/vendor.gpg; stat -c %a /etc/apt/keyrings/vendor.gpg
      - salt-call --local pkg.get_repo_keys aptkey=False | sed -E '/date_creation|fingerprint|uid_hash/,+1d' | sed "s/$(cat /srv/apt/id)/ID/"

  - name: changing lines
    before: cp one.list stale.list /etc/apt/sources.list.d
    files:
      one.list: |
        # A note.
        deb [signed-by=/k.gpg] file:/components stable main
        deb [signed-by=/k.gpg] file:/order stable contrib main
        deb [signed-by=/k.gpg] file:/off stable main
        # deb [signed-by=/k.gpg] file:/on stable main
        deb [signed-by=/k.gpg] file:/architectures stable main
        deb [signed-by=/old.gpg] file:/key stable main
        deb [signed-by=/k.gpg] file:/slash/ stable main
      stale.list: |
        deb [signed-by=/k.gpg] file:/stale stable main
        deb [signed-by=/k.gpg] file:/clean stable main
    sls: |
      {% macro managed(uri, components='main') %}
      "{{ uri }}":
        pkgrepo.managed:
          - name: deb [signed-by=/k.gpg] file:/{{ uri }} stable {{ components }}
          - refresh: False
          {%- for name, value in kwargs|dictsort %}
          - {{ name }}: {{ value }}
          {%- endfor %}
      {% endmacro %}
      {{ managed('components', 'main contrib') }}
      {{ managed('order', 'main contrib') }}
      {{ managed('off', enabled=False) }}
      {{ managed('on') }}
      {{ managed('key') }}
      {{ managed('slash') }}
      {{ managed('clean', clean_file=True, file='/etc/apt/sources.list.d/stale.list') }}
      {{ managed('commented', comments='for a reason') }}
      {{ managed('disabled', disabled=True, comps='main,contrib', dist='stable') }}
      {{ managed('contradiction', enabled=True, disabled=True) }}
      {{ managed('misnamed', repo='x') }}
      {{ managed('insecure', key_url='http://127.0.0.1/key', allow_insecure_key=False) }}
      {{ managed('unsigned', aptkey=False)|replace('[signed-by=/k.gpg] ', '') }}
      deb [arch=s390x signed-by=/k.gpg] file:/architectures stable main:
        pkgrepo.managed:
          - refresh: False
    run: *show

  - name: functions
    before: cp one.list /etc/apt/sources.list.d
    files:
      one.list: |
        deb [trusted=yes] file:/srv/apt backports main contrib
      srv/salt/calls.jinja: |
        {% set stanza = '/etc/apt/sources.list.d/new.sources' -%}
        {{ salt['pkg.mod_repo']('deb [arch=s390x signed-by=/k.gpg] file:/new stable main', file=stanza, disabled=True, refresh=False)|json }}
        {{ salt['pkg.mod_repo']('deb file:/srv/apt vendor main', trusted=True, architectures='s390x')|json }}
        {{ salt['pkg.del_repo']('deb file:/srv/apt backports contrib')|json }}
    run:
      - *calls
      - *show
      - salt-call --local pkg.del_repo 'deb file:/srv/apt backports main'
      - salt-call --local pkg.del_repo 'deb file:/none stable main' 2>&1 | tail -1
      - *show

  - name: absent
    before: /srv/apt/sign; mkdir /etc/apt/keyrings; cp /srv/apt/key.gpg /etc/apt/keyrings; cp one.list two.list three.sources /etc/apt/sources.list.d
    files:
      one.list: |
        deb [trusted=yes] file:/srv/apt vendor main
      two.list: |
        # A note.
        # deb file:/off stable main
        # deb [arch=s390x] file:/architectures stable main
      three.sources: |
        Types: deb
        URIs: file:/stanza
        Suites: stable backports
        Components: main
        Enabled: no
    sls: |
      deb file:/srv/apt vendor main: pkgrepo.absent
      deb file:/off stable main: pkgrepo.absent
      deb file:/architectures stable main: pkgrepo.absent
      deb file:/stanza backports main: pkgrepo.absent
      nonsense: pkgrepo.absent
    run:
      - *show
      - salt-call --local pkg.del_repo_key keyid="'$(cat /srv/apt/id)'" aptkey=False | sed "s/$(cat /srv/apt/id)/ID/"
      - ls /etc/apt/keyrings
