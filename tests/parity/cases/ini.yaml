# The ini states and functions.
files:
  work/a.ini: |
    ; About this file
    top=1
    other : x = y

    [main]
    # port = 1
    host=db

    ;user = nobody
    list = one
       two
    bare

      [ extra ]

    #level=1
    level=2
    	# indented
    size = 10
    [tabs]
    	first = 1
    	second = 2
cases:
  - name: options present
    sls: |
      @ROOT@/work/a.ini:
        ini.options_present:
          - sections:
              top: 1
              new_top: true
              main: {host: db, port: 80, user: ~, list: "one\n  three", ratio: 1.5, empty: ''}
              tabs: {second: [1, a]}
              fresh: {a: b=c}
  - name: strict
    sls: |
      @ROOT@/work/a.ini:
        ini.options_present:
          - strict: true
          - sections: {top: 1, main: {host: web}, ' extra ': {level: 2, size: 10}}
  - name: dialects
    files:
      work/spaces: "Port   22\n#Banner none\nUseDNS\tno yes\n"
      work/colons: "[a]\r\nb:1\r\n"
      work/tight: "A = 1\n"
    before: printf '[a]\nb = \351\n' > work/latin
    sls: |
      @ROOT@/work/spaces: {ini.options_present: [separator: ' ', sections: {Port: 2222, Banner: /etc/issue}]}
      @ROOT@/work/colons: {ini.options_present: [separator: ':', sections: {a: {c: 2}}]}
      @ROOT@/work/tight: {ini.options_present: [no_spaces: true, sections: {B: 2, s: {C: 3}}]}
      @ROOT@/work/latin: {ini.options_present: [encoding: latin-1, sections: {a: {b: è}}]}
      @ROOT@/work/new: {ini.options_present: [sections: {a: {b: é}}]}
      @ROOT@/work/empty: ini.options_present
  - name: options and sections absent
    sls: |
      options: {ini.options_absent: [name: @ROOT@/work/a.ini, sections: {main: [host, none], nowhere: [x]}]}
      sections: {ini.sections_absent: [name: @ROOT@/work/a.ini, sections: [tabs, nowhere]]}
      no options: {ini.options_absent: [name: @ROOT@/work/a.ini]}
      no sections: {ini.sections_absent: [name: @ROOT@/work/a.ini]}
  - name: a dry run of sections present
    run: salt-call --local --out=json state.single ini.sections_present @ROOT@/work/a.ini sections='[main, new]' test=True | grep -E '"(result|comment|changes)"' | tr -d , | sort
  - name: functions
    template: |
      {% set file = '@ROOT@/work/a.ini' %}
      {{ salt['ini.get_ini'](file) | json(sort_keys=false) }}
      {{ salt['ini.get_ini'](file, ':') | json(sort_keys=false) }}
      {{ salt['ini.get_ini'](file ~ '.none') }} {{ salt['ini.get_section'](file, 'tabs') }} {{ salt['ini.get_section'](file, 'none') }}
      {% for section, option in ('main', 'host'), ('main', 'port'), ('none', 'top'), (none, 'top'), ('', 'top') %}
      {{- salt['ini.get_option'](file, section, option) }} {% endfor %}
      {{ salt['ini.set_option'](file, {'top': 2, 'main': {'host': 'db', 'port': 2}, 'new': {'a': 1}, 'tabs': {}}) | json }}
      {{ salt['ini.remove_option'](file, 'tabs', 'first') }} {{ salt['ini.remove_option'](file, 'tabs', 'first') }}
      {{ salt['ini.remove_option'](file, none, 'top') }}
      {{ salt['ini.remove_section'](file, ' extra ') }} {{ salt['ini.remove_section'](file, 'none') }}
    run: cat work/a.ini
