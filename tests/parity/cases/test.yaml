# The test, sys, config, match, pillar and event functions.
config: |
  grains: {roles: [web, cache], app: {port: 80, from: grains}, shared: grains}
  app: {from: options}
  nodegroups: {mine: 'so* and G@roles:web'}
cases:
  - name: arguments of each type
    normalise: [jid, pid]
    run:
      - "salt-call --local test.arg_clean 1 1.5 true '[a, 1]' '{b: null}' x=010 __y=1 --out=json"
      - salt-call --local test.arg_type 1 1.5 text '[1]' k=None --out=json
      - salt-call --local test.arg_repr one --out=json | grep '"args"'
      - salt-call --local test.kwarg a=1 --out=json
  - name: sequences
    run:
      - salt-call --local test.fib 90 --out=json | sed -n 3p
      - salt-call --local test.collatz 3 --out=json | head -n 9
  - name: one function calls another
    run:
      - salt-call --local test.cross_test test.arg '[1, b]'
      - salt-call --local test.try test.arg_clean text=hi
      - salt-call --local test.try no.such
      - salt-call --local test.conf_test
  - name: results that are failures
    run:
      - "salt-call --local test.echo '{result: false}'"
      - salt-call --local test.false
      - salt-call --local test.assertion false
      - salt-call --local test.raise_exception print
  - name: the version
    run: salt-call --local test.version
  - name: lists of functions
    run:
      - salt-call --local sys.list_functions 'test.arg*' cmd.has_exec
      - salt-call --local sys.list_modules 'pilla*' test nothing
  - name: signatures
    run:
      - SHELL=/bin/sh salt-call --local sys.argspec 'cmd.r[eu][nt][_c][!c]*' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - SHELL=/bin/sh salt-call --local sys.argspec 'cmd.run' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - SHELL=/bin/sh salt-call --local sys.argspec 'cmd.shell' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - SHELL=/bin/sh salt-call --local sys.argspec 'cmd.script*' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - salt-call --local sys.argspec 'grains' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - salt-call --local sys.argspec 'pillar.[gi]*' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - salt-call --local sys.argspec 'config.[go][ep]*' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
      - salt-call --local sys.argspec 'cp.get_[fd]*' --out=json --out-indent=-1 | sed 's/^{"local"...//; s/}, /\n/g' | tr -d '}' | sort
  - name: a setting comes from the strongest source
    run:
      - salt-call --local config.get app
      - salt-call --local config.get app:port
      - salt-call --local config.get app merge=recurse
      - salt-call --local config.get app/from delimiter=/ omit_opts=True
      - salt-call --local config.get absent '[1]'
      - salt-call --local config.get grains:id
  - name: options by name
    run:
      - salt-call --local config.option shared
      - salt-call --local config.option app:port --out=json
      - salt-call --local config.option 'share?' wildcard=True
      - salt-call --local config.option aliases.file omit_all=True
  - name: matching this minion
    run:
      - salt-call --local match.glob 'so*'
      - salt-call --local match.pcre 'web\d' minion_id=web1
      - salt-call --local match.list a,b
      - salt-call --local match.grain 'roles|ca*' delimiter='|'
      - salt-call --local match.compound 'N@mine and not L@other'
      - salt-call --local match.compound 'solo and'
      - salt-call --local match.ipcidr 127.0.0.0/8
  - name: choosing by target
    run:
      - "salt-call --local match.filter_by '{db*: {a: 1}, solo: {a: 2}}' merge='{b: 3}'"
      - "salt-call --local match.search_by '{x: [db*], y: [solo, s*]}'"
      - salt-call --local match.ifelse false one 'G@roles:web' two three
  - name: the pillar's defaults are masked too
    run:
      - salt-call --local pillar.get absent fallback
      - salt-call --local pillar.item absent default=fallback unmask=True
      - "salt-call --local pillar.items pillar='{a: [1, 0, \"\"]}' --out=json"
  - name: events without a master
    run: ["salt-call --local event.send my/tag", "salt-call --local event.fire_master '{a: 1}' my/tag"]
