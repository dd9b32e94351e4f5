# A site's own returners, under salt-call.
files:
  srv/salt/_returners/ledger_return.py: |
    import json

    import salt.returners
    import salt.utils.jid

    __virtualname__ = "ledger"


    def __virtual__():
        return __virtualname__


    def returner(ret):
        """Appends a result to a file."""
        options = salt.returners.get_returner_options(
            __virtualname__,
            ret,
            {"file": "file", "label": "tag", "unset": "unset"},
            defaults={"file": "ledger"},
            __salt__=__salt__,
            __opts__=__opts__,
        )
        entry = dict(ret, jid=salt.utils.jid.is_jid(ret["jid"]), options=options)
        with open("@ROOT@/" + options["file"], "a") as ledger:
            print(json.dumps(entry, sort_keys=True), file=ledger)
  srv/salt/_returners/brief.py: |
    def returner(ret):
        with open("@ROOT@/brief", "a") as brief:
            print(ret["id"], ret["fun"], ret["return"], __salt__["test.echo"]("seen"), file=brief)
  srv/salt/_returners/broken.py: |
    def returner(ret):
        raise OSError("the database is down")
cases:
  - name: a result and its details
    run:
      - salt-call --local saltutil.sync_returners
      - salt-call --local --return ledger test.echo hello
      - "salt-call --local --return ledger --set-metadata '{ticket: 7}' test.echo text=5"
      - cat ledger
  - name: several of which one fails
    run:
      - salt-call --local saltutil.sync_returners
      - salt-call --local --return broken,missing,brief test.ping
      - cat brief
  - name: settings
    config: "ledger.file: elsewhere\nledger: {tag: blue}"
    run:
      - salt-call --local saltutil.sync_returners
      - salt-call --local --return ledger test.ping
      - cat elsewhere
  - name: a folder of the option
    config: "returner_dirs: ['@ROOT@/srv/salt/_returners']"
    run:
      - salt-call --local --return brief test.ping
      - cat brief
  - name: listed
    run:
      - salt-call --local saltutil.sync_returners
      - salt-call --local sys.list_returners ledger 'br*'
      - salt-call --local sys.list_returner_functions ledger
