setup: minion
config: |
  module_dirs: ['@ROOT@/own']
  grains: {role: web}
cases:
  - name: data and text
    files:
      own/t.py: |
        import salt.utils.args as args
        import salt.utils.data as data
        import salt.utils.dictupdate as dictupdate
        import salt.utils.json as json
        import salt.utils.stringutils as strings
        import salt.utils.versions as versions
        import salt.utils.yaml as yaml
        from salt.utils.odict import OrderedDict

        def run():
            tree = {"a": [{"b": 1}, "x"], 7: {"c": None}}
            return [
                args.clean_kwargs(a=1, __b=2), args.split_input("a, b"), args.shlex_split("a 'b c'"),
                args.invalid_kwargs({"a": 1}, raise_exc=False),
                [data.is_true(value) for value in ("1", "0", "True", "yes", -1, None, [1])],
                [data.traverse_dict_and_list(tree, key, "none") for key in ("a:b", "a:1", "7:c", "a:9", "z", "a:1:x")],
                sorted(data.compare_dicts({"a": 1, "b": 2, "c": 3}, {"a": 1, "b": 4}).items()),
                data.compare_lists([1, 2], [2, 3]), data.decode({b"a": (b"b",)}),
                dictupdate.update({"a": {"b": [1]}, "c": 1}, {"a": {"b": [1, 2]}}, merge_lists=True),
                dictupdate.update({"a": {"b": 1}}, {"a": {"c": 2}}, recursive_update=False),
                dictupdate.merge({"a": {"b": 1}}, {"a": {"c": 2}}),
                json.dumps({"a": "é"}), json.loads('{"a": 1}'),
                strings.to_str(b"a"), strings.to_bytes("é").hex(), strings.to_num("1.5"), strings.dequote("'a'"),
                [versions.compare("1.10", sign, "1.9") for sign in ("<", ">=", "!=")],
                versions.version_cmp("2:1.0", "1.0", ignore_epoch=True), versions.LooseVersion("1.2a") < "1.10",
                yaml.safe_load("a: [0644, on, 1.10]"), yaml.safe_dump({"b": [1], "a": {"c": "x"}}),
                yaml.safe_dump({"b": [1]}, default_flow_style=False), OrderedDict(b=1, a=2),
            ]
    run: salt-call --local t.run --out=json
  - name: the host
    files:
      own/t.py: |
        import os

        import salt.loader
        import salt.utils.decorators.path
        import salt.utils.files as files
        import salt.utils.network as network
        import salt.utils.path as path
        import salt.utils.platform as platform
        import salt.version
        from salt.utils.decorators import depends, memoize

        CALLS = []

        @memoize
        def _once(key):
            CALLS.append(key)

        @depends("os", True)
        def met():
            return "met"

        @depends("no_such_library")
        def unmet():
            return "unmet"

        @salt.utils.decorators.path.which("no-such-program")
        def needy():
            return 1

        def run():
            with files.set_umask(0o077), files.flopen("made", "w") as made:
                made.write("é\r\n")
            with files.fopen("made") as made:
                text = made.read()
            mode = os.stat("made").st_mode
            files.remove("made"), files.safe_rm("made"), files.rm_rf(files.mkstemp(dir="."))
            _once(1), _once(1)
            try:
                needy()
            except salt.exceptions.CommandNotFoundError as error:
                refusal = str(error)
            match = salt.loader.matchers(dict(__opts__, id="db1"))["compound_match.match"]
            return [
                text, mode, CALLS, refusal, "t.met" in __salt__, "t.unmet" in __salt__,
                path.which("sh").endswith("/sh"), path.which_bin(["no-such"]), path.join("/a", "/b", "c"),
                platform.is_linux(), platform.is_windows(), salt.version.__version__,
                network.is_ipv4("10.0.0.1"), network.is_ipv6("10.0.0.1"), network.calc_net("10.1.2.3", "16"),
                network.in_subnet("10.0.0.0/8", "10.1.2.3"), match("db* and G@role:web"), match("web*"),
                __utils__["data.is_true"]("true"), salt.loader.minion_mods(__opts__)["test.echo"]("x"),
            ]
    run: salt-call --local t.run --out=json
  - name: a grain that runs a command
    files:
      srv/salt/_grains/own.py: |
        import salt.modules.cmdmod

        __salt__ = {"cmd.run": salt.modules.cmdmod._run_quiet, "cmd.run_all": salt.modules.cmdmod._run_all_quiet}

        def own():
            return {"own": [__salt__["cmd.run"]("echo a"), __salt__["cmd.run_all"]("false")["retcode"]]}
    run:
      - salt-call --local saltutil.sync_grains
      - salt-call --local grains.get own
