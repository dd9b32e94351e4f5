# Runners and wheel functions that need no daemon.
setup: master
config: "id: boss\nstate_output_profile: false"
normalise: [root, jid, time, user]
files:
  var/cache/salt/master/proc/.keep: ""
  srv/salt/top.sls: "base: {}"
  srv/salt/web/init.sls: "web: test.nop"
  srv/salt/_modules/mine_field.py: "x = 1\n"
  srv/salt/_modules/deep/er.py: "x = 1\n"
  srv/salt/_modules/notes.txt: "no module\n"
  srv/salt/_runners/errand.py: "x = 1\n"
  srv/pillar/top.sls: "base: {boss: [own]}"
  srv/pillar/own.sls: "colour: red"
  etc/salt/pki/master/minions/web1: &key |
    -----BEGIN PUBLIC KEY-----
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA4ipzFn9kYk44+grW+95c
    KCOR8sbanFFC2IYPoJ18AFtu3ZyTFnyKc5zsUFtWKfsl65LAKh1c+ZHoFxEiriSO
    rNagYE0juP/RUd030amxbiXL4D23xDe/Ba3m6cv8REw1YoTKwgnOjUD2c+DImL45
    Mh0o5hnmUG7eOvgQycsGcuXFwmKa4r13cVctsafKIiAjhDo/UfA5n0nPGWkuUGxX
    PBmoZJMqDK5zmf8utZA50dknefwltM301+mXYNJDuxVr71Ch/C9omQnWQWIHfte1
    SAI2If8E+oo/3JO+U4RTZGUJzKp1olI7z4wKCFT3o2M7HggeHNmvNZx1Htl4FgwX
    vQIDAQAB
    -----END PUBLIC KEY-----
  etc/salt/pki/master/minions_pre/new1: *key
  etc/salt/pki/master/minions_pre/new2: *key
  etc/salt/pki/master/minions_rejected/old1: *key
  wheel: |
    salt-run salt.cmd saltutil.wheel "$@" --out=json --out-indent=-1 |
      sed 's/.*"return": \(.*\), "success": \(.*\)}$/\1 \2/'
cases:
  - name: small runners
    run:
      - salt-run test.arg 1 two three=3 --out=json
      - salt-run config.get file_roots:base
  - name: file server
    run:
      - mkdir srv/salt/empty; ln -s top.sls srv/salt/link
      - salt-run fileserver.envs
      - salt-run fileserver.file_list
      - salt-run fileserver.dir_list backend=roots
      - salt-run fileserver.empty_dir_list
      - salt-run fileserver.symlink_list
      - salt-run fileserver.update
      - salt-run fileserver.lock
  - name: syncing
    run:
      - salt-run saltutil.sync_all --out=json --out-indent=-1
      - echo 'x = 2' > srv/salt/_modules/mine_field.py; rm -r srv/salt/_modules/deep
      - salt-run saltutil.sync_modules
      - salt-run saltutil.sync_runners extmod_blacklist=errand
      - find var/cache/salt/master/extmods -name '*.py' | sort
  - name: execution functions
    run:
      - salt-run salt.cmd pillar.get colour none
      - salt-run salt.cmd match.pillar colour:red with_pillar=True
      - salt-run salt.cmd saltutil.runner test.arg arg='[1]' two=2 --out=json
  - name: changing keys
    run:
      - salt-run salt.cmd saltutil.wheel key.list pre --out=json | grep -v -e user -e _stamp
      - sh wheel key.accept 'new1,old1'
      - "sh wheel key.accept_dict match='{minions_rejected: [old1]}' include_rejected=True"
      - sh wheel key.reject 'new*'
      - "sh wheel key.delete_dict match='{minions: [web1]}'"
      - sh wheel key.delete 'old*'
      - sh wheel key.print new1
      - sh wheel key.gen_accept new1
  - name: roots
    run:
      - sh wheel pillar_roots.write data=text path=sub/new.sls
      - sh wheel pillar_roots.read sub/new.sls
      - sh wheel file_roots.find top.sls
