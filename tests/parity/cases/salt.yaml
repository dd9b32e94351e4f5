setup: fleet
normalise: [jid, arrival]
files:
  Saltfile.json: "salt: {output: json, static: true}\n"
cases:
  - name: glob
    run:
      - salt '*' test.ping
      - salt 'web[12]' test.ping
      - salt 'd?1' test.ping
  - name: list
    run:
      - salt -L web1,db1 test.ping
      - salt --list 'web2, db1' test.ping
      - salt -L 'web1 web2' test.ping
  - name: regular expression
    run: salt -E 'web\d$' test.ping
  - name: grain
    run:
      - salt -G role:web test.ping
      - salt -G 'site:city:Os*' test.ping
      - salt -G 'site|floor|3' --delimiter '|' test.ping
      - salt -P 'tags:(blue|core)' test.ping
  - name: subnet
    run:
      - salt -S 127.0.0.0/8 test.ping
      - salt -S 203.0.113.0/24 test.ping
  - name: pillar that nobody has
    run:
      - salt -I role:web test.ping
      - salt -J 'role:w.*' test.ping
  - name: nodegroup
    run:
      - salt -N pair test.ping
      - salt -N front test.ping
  - name: compound target
    run:
      - salt -C 'G@env:prod and not web*' test.ping
      - salt -C '( N@webs or L@db1 ) and P@rack:2' test.ping
  - name: two kinds of target
    run: salt -L -E web1 test.ping
  - name: no match
    stderr: true
    run:
      - salt nobody test.ping
      - salt nobody test.ping --out=yaml
      - salt nobody test.ping --static
      - salt nobody test.ping --batch 1
  - name: preview
    run:
      - salt 'web*' --preview-target
      - salt -G role:db cmd.run false --preview-target --out=json
      - salt nobody --preview-target

  - name: arguments
    run:
      - salt web1 test.arg_clean 1 1.5 yes None '[a, 1]' '{b:2}' 010 n=3 'text=a b' --out=json
      - salt web1 test.arg_clean n=3 m=4 --no-parse=n --out=json
      - salt web1 test.echo -- --out
      - printf 'web1\ntest.echo\ntwo words\n' | salt --args-stdin
  - name: a failing function
    stderr: true
    run:
      - salt web1 test.retcode 3
      - salt web1 cmd.run 'echo oops; exit 4'
      - salt web1 no.such
      - salt web1 test.false
  - name: compound command
    run:
      - salt web1 test.ping,test.echo , a,b
      - salt web1 test.echo,test.ping,grains.get hi,,role
      - salt web1 test.echo,grains.get a,b + env --args-separator +
      - salt web1 test.ping,test.retcode , 4
  - name: compound command with the wrong arguments
    stderr: true
    run:
      - salt web1 test.ping,test.echo a
      - salt web1 test.ping,test.echo a,b,c
  - name: unknown flag
    run: salt web1 test.ping --nonsense

  - name: job id
    run:
      - salt web1 test.ping --show-jid
      - salt web1 test.ping -v
      - salt web1 test.ping --async
  - name: timeouts
    run:
      - salt web1 test.ping -t 0 --hide-timeout
      - salt web1 test.sleep 2 -t 1
  - name: summary
    run:
      - salt 'web*' test.ping --summary
      - salt db1 test.retcode 2 --summary --verbose
      - salt db1 test.ping --summary --out=yaml
  - name: static
    run:
      - salt '*' grains.get role --static
      - salt '*' grains.get rack -s --out=json
      - salt '*' grains.get site --saltfile Saltfile.json
  - name: batch
    run:
      - salt db1 test.ping --batch 1
      - salt db1 test.retcode 3 -b 50% --failhard --out=yaml
      - salt '*' test.ping -b 100% --batch-wait 0.1 --out-file=/dev/null
      - salt '*' grains.get env --batch-size 1 --static
      - salt '*' test.retcode 3 -b 1 --failhard | grep -c Executing
  - name: safe limit
    run:
      - salt 'web*' test.ping --batch-safe-limit 2 --out-file=/dev/null
      - salt 'web*' test.ping --batch-safe-limit 2 --batch-safe-size 1 | grep -c Executing
      - salt 'web*' test.ping --batch-safe-limit 3
  - name: subset
    run:
      - salt 'web*' grains.get role --subset 1 --out=txt | cut -d ' ' -f 2
      - salt '*' test.ping --subset 9
      - salt '*' no.such --subset 1
  - name: help of functions
    run:
      - salt web1 -d test.ping | head -1
      - salt '*' sys.doc test.echo | grep -c '^test.echo:$'
      - salt web1 --doc no.such
      - salt web1 -d test.ping test.echo

  - name: outputters
    run:
      - salt 'web*' grains.get site --out=json
      - salt web1 grains.get site --out=json --out-indent=-1
      - salt web1 grains.item tags site --out=yaml
      - salt web1 grains.get tags --out=txt
      - salt web1 grains.get site --out=raw
      - salt web1 grains.get site --force-color
      - salt web1 test.retcode 1 --force-color
  - name: output file
    run:
      - salt web1 test.echo one --out-file=results
      - salt web1 test.echo two --out-file=results --out-file-append --out=json
      - cat results
