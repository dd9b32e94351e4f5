setup: minion
config: |
  grains: {role: web}
files:
  srv/salt/_states/thing.py: |
    import os

    def _report(name, result=True, comment="", **changes):
        return {"name": name, "result": result, "comment": comment, "changes": changes}

    def present(name, text="hello"):
        if os.path.exists(name):
            return _report(name, comment="It is there")
        if __opts__["test"]:
            return _report(name, None, "It would be made", made=text)
        __salt__["file.write"](name, text)
        return _report(name, comment=["It was", "made"], made=text)

    def wrapped(name, **kwargs):
        report = __states__["file.managed"](name, source="salt://motd", mode="0640", **kwargs)
        report["comment"] += ", says " + __states__["thing.where"]("x")["comment"]
        return report

    def where(name, **kwargs):
        place = [__env__, __low__["__id__"], __low__["__sls__"], len(__lowstate__), sorted(kwargs)]
        return _report(name, comment=str(place))

    def mod_init(low):
        __context__["inits"] = __context__.get("inits", 0) + 1
        return True

    def mod_watch(name, sfun=None, **kwargs):
        watched = [low["__id__"] for low in kwargs["__reqs__"]["watch"]]
        return _report(name, comment="Reacted", sfun=sfun, to=watched, inits=__context__["inits"])
  srv/salt/_states/plain.py: |
    def fine(name):
        return {"name": name, "result": True, "comment": "Fine", "changes": {}}
  srv/salt/_states/later.py: |
    import os

    def __virtual__():
        return os.path.exists("@ROOT@/work/tool"), "no tool"

    def used(name):
        return {"name": name, "result": True, "comment": "Used", "changes": {}}
  srv/salt/motd: "Hello\n"
  work/.keep: ""
cases:
  - name: a custom state, with requisites
    before: [salt-call --local saltutil.sync_states]
    sls: |
      made:
        thing.present:
          - name: @ROOT@/work/made
      watcher:
        thing.where:
          - extra: 1
          - watch: [thing: made]
      cannot watch:
        plain.fine:
          - watch: [thing: made]
      held back:
        thing.present:
          - name: @ROOT@/work/never
          - unless: 'true'
      before:
        test.succeed_with_changes:
          - prereq: [thing: second]
      second:
        thing.present:
          - name: @ROOT@/work/second
  - name: a custom state calls built-in ones
    before: [salt-call --local saltutil.sync_states]
    sls: |
      @ROOT@/work/motd:
        thing.wrapped:
          - makedirs: true
  - name: a umask
    before: [salt-call --local saltutil.sync_states]
    files:
      srv/salt/_states/raw.py: |
        def made(name):
            open(name, "w").close()
            return {"name": name, "result": True, "comment": "", "changes": {}}
    sls: |
      @ROOT@/work/private:
        raw.made:
          - umask: '077'
      @ROOT@/work/usual: raw.made
  - name: a module loads once its tool is there
    files:
      srv/salt/site.sls: |
        too early: later.used
        tool:
          file.managed:
            - name: @ROOT@/work/tool
            - contents: x
            - reload_modules: true
        in time: later.used
    normalise: [root]
    run:
      - salt-call --local saltutil.sync_states
      - salt-call --local state.apply site --out=json | grep '"comment"'
  - name: a state syncs, and another reports the states that it ran
    files:
      srv/salt/_states/whole.py: |
        def done(name):
            low = {"state": "part", "fun": "done", "name": "inner", "__id__": "inner"}
            part = {"name": "inner", "result": True, "comment": "A part", "changes": {"a": 1}, "low": low}
            return {"name": name, "result": True, "comment": "", "changes": {}, "sub_state_run": [part]}
      srv/salt/_modules/new.py: ""
      srv/salt/_utils/new.py: ""
    before: [salt-call --local saltutil.sync_states]
    sls: |
      some: saltutil.sync_modules
      rest:
        saltutil.sync_all:
          - refresh: false
      outer: whole.done
  - name: a highstate syncs first
    files:
      srv/salt/top.sls: "base: {'*': [site]}"
      srv/salt/_grains/rack.py: "def rack(): return {'rack': 7}"
      srv/salt/_modules/own.py: "def word(): return 'own'"
      srv/pillar/top.sls: "base: {'*': [data]}"
      srv/pillar/data.sls: "row: {{ grains.get('rack', 0) * 2 }}"
      srv/salt/site.sls: |
        {{ salt['own.word']() }} {{ grains['rack'] }}: plain.fine
    run:
      - salt-call --local state.apply --out=json | grep -e '"name"' -e '"comment"'
  - name: sync_mods
    files:
      srv/salt/site.sls: "x: plain.fine"
    run:
      - salt-call --local state.apply site sync_mods=states,modules --out=json | grep '"comment"'
  - name: state and pillar files in Python
    files:
      srv/pillar/top.sls: "base: {'*': [data]}"
      srv/pillar/data.sls: |
        #!py
        def run():
            return {"ports": [80, 443], "role": __grains__["role"], "who": __salt__["test.echo"](__sls__)}
      srv/salt/text.sls: |
        #!py|yaml
        def run():
            return "from text: test.nop"
      srv/salt/conf.py: |
        def run():
            lines = [name.split("/")[-1], sorted(context.items()), __pillar__["ports"], grains["role"]]
            return "%s %s\n" % (lines, salt["test.echo"](__env__))
    sls: |
      #!py
      def run():
          states = {"include": ["text"]}
          for port in __pillar__["ports"]:
              name = "%s %s %s %s" % (port, pillar["who"], __env__, salt["grains.get"]("role"))
              states[name] = {"test.succeed_without_changes": []}
          states["@ROOT@/work/conf"] = {"file.managed": [
              {"source": "salt://conf.py"}, {"template": "py"}, {"context": {"a": 1}}, {"defaults": {"b": 2}},
          ]}
          return states
