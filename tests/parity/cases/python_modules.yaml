setup: minion
config: |
  grains: {role: web}
  site_option: {port: 8080}
  module_dirs: ['@ROOT@/srv/salt']
files:
  srv/pillar/top.sls: "base: {'*': [data]}"
  srv/pillar/data.sls: "app: {port: 80, 443: tls}"
  srv/salt/_utils/helpers.py: |
    def double(number):
        return number * 2
  srv/salt/_modules/site.py: |
    import logging
    from os.path import join

    import helpers
    from salt.exceptions import CommandExecutionError, SaltInvocationError

    log = logging.getLogger(__name__)
    __func_alias__ = {"list_": "list"}
    __outputter__ = {"text": "json"}

    def list_(first, second=(1, 2), *rest):
        return [first, second, rest]

    def keywords(name="x", **kwargs):
        return sorted(kwargs)

    def text():
        return {"a": 1}

    def facts():
        log.trace("a level of Salt's")
        return [__grains__["role"], __pillar__["app"], __opts__["site_option"], __opts__["id"],
                __opts__["grains"]["role"], __pillar__.get("none", 1), "app" in __pillar__]

    def shapes():
        return {"bytes": __salt__["test.echo"](b"\xff").hex(), "keys": __salt__["test.echo"]({1: None})[1],
                "text": "é😀\n", "big": 2**63, "float": 1.5, "tuple": (1, 2)}

    def utils():
        return [helpers.double(2), __utils__["helpers.double"](3)]

    def count():
        __context__["count"] = __context__.get("count", 0) + 1
        return __context__["count"]

    def nest(depth):
        if not depth:
            return [__salt__["other.apply"](len, "abc"), __salt__.cmd.run("echo deep")]
        return __salt__["test.cross_test"]("site.nest", [depth - 1])

    def has():
        return [name in __salt__ for name in ("cmd.run", "other.apply", "no.such", "absent.f")]

    def catch():
        try:
            __salt__["test.raise_exception"]("salt.exceptions.CommandExecutionError", "why")
        except CommandExecutionError as error:
            return "caught " + str(error)

    def merge():
        into = {"a": {"b": 1}}
        __salt__["defaults.merge"](into, {"a": {"c": 2}})
        return into

    def failing_command():
        return __salt__["cmd.retcode"]("false", ignore_retcode=True)

    def retcode():
        __context__["retcode"] = 7
        return "seven"

    def fail(info=None):
        raise CommandExecutionError("It broke", info=info)

    def misuse():
        raise SaltInvocationError("Not like that")

    def _private():
        return 1
  srv/salt/_modules/renamed.py: |
    __virtualname__ = "other"
    __virtual_aliases__ = ("another",)
    READY = []

    def __init__(opts):
        READY.append(opts["id"])

    def __virtual__():
        return __virtualname__ if "cmd.run" in __salt__ and __grains__["role"] == "web" else False

    def apply(function, argument):
        return function(argument)

    def ready():
        return READY
  srv/salt/_modules/absent.py: |
    def __virtual__():
        return False, "not on this host"

    def f():
        return 1
cases:
  - name: arguments, aliases and outputters
    run:
      - salt-call --local site.list a --out=json
      - "salt-call --local site.list a 2 3 '{x: 4}' --out=json"
      - salt-call --local site.list second=5 first=6 --out=json
      - salt-call --local site.keywords a=1
      - salt-call --local site.text
      - salt-call --local sys.list_functions site other another absent
      - salt-call --local sys.argspec site.list --out=json
  - name: dunders
    run:
      - salt-call --local site.facts --out=json
      - salt-call --local site.shapes --out=json
      - salt-call --local site.utils
      - salt-call --local another.ready
  - name: calls go both ways
    run:
      - salt-call --local site.nest 3
      - salt-call --local site.has
      - salt-call --local site.catch
      - salt-call --local site.merge
      - salt-call --local site.failing_command
  - name: failures
    run:
      - salt-call --local site.retcode --retcode-passthrough
      - "salt-call --local site.fail '{code: 3, lines: [a, b]}' 2>&1 | grep -A9 '^Error running'"
      - salt-call --local absent.f 2>&1 | tail -n 1
      - salt-call --local site._private
  - name: bad calls
    run:
      - salt-call --local site.list >/dev/null
      - salt-call --local site.text a=1
      - salt-call --local site.misuse >/dev/null
  - name: in templates and in states
    sls: |
      counted {{ salt['site.count']() }} {{ salt.site.count() }} {{ 'absent.f' in salt }}:
        module.run:
          - site.keywords: [{second: b}]
          - onlyif: [{fun: site.text}]
      by name:
        module.run:
          - name: site.list
          - first: 1
          - rest: [3]
      slot:
        test.succeed_without_changes:
          - name: __slot__:salt:site.catch()
  - name: a site's module overrides a built-in one
    files:
      srv/salt/_modules/test.py: |
        def ping():
            return "pong"
      srv/salt/_modules/own_cmd.py: |
        def __virtual__():
            return "cmd"

        def run(command):
            return "would run " + command
      srv/salt/_modules/grains.py: |
        def get(key):
            return "own " + key
    run:
      - salt-call --local test.ping
      - salt-call --local cmd.run reboot-nothing
      - salt-call --local slsutil.renderer string="{{ salt['grains.get']('os') }}" default_renderer=jinja
  - name: more folders
    config: |
      module_dirs: ['@ROOT@/flat', '@ROOT@/tree']
    files:
      flat/one.py: "def f(): return 1"
      tree/_modules/two.py: "def f(): return 2"
    run:
      - salt-call --local one.f
      - salt-call --local two.f
  - name: folders on the command line
    files:
      flat/one.py: "def f(): return 1"
      states/own.py: "def f(name): return dict(name=name, result=True, comment='Own', changes={})"
    run:
      - salt-call --local -m flat one.f
      - salt-call --local --states-dir=states state.single own.f x --out=json | grep comment
  - name: grains
    files:
      etc/salt/grains: "from_file: file"
      srv/salt/_grains/a.py: |
        def first():
            return {"rack": 7, "role": "loses", "from_file": "loses", "kernel": "Own"}

        def fails():
            raise ValueError("costs only itself")

        def no_dict():
            return 1

        def _private():
            return {"private": True}
      srv/salt/_grains/b.py: |
        def later(grains):
            return {"derived": "%s in %s" % (__opts__["id"], grains["rack"])}
    run:
      - salt-call --local grains.item rack role from_file kernel private derived
