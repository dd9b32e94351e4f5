# `web.py` serves `www` on a free port while it runs each of its arguments: a command line, or `dry` or `real` for a run of `web.sls`.
normalise: [root]
files:
  www/app.conf: "port {{ 1 + 1 }}\n"
  www/other.conf: "other\n"
  web.py: |
    import base64, hashlib, http.server, json, os, subprocess, sys, threading

    fetched = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path, status, headers, body = self.path.split("?")[0], 200, {}, b""
            if path.startswith("/moved/"):
                status, headers = 302, {"Location": path[6:]}
            elif path.startswith("/private/") and self.headers["Authorization"] != "Basic " + base64.b64encode(b"ann:s3cret").decode():
                status = 401
            elif os.path.isfile("www/" + os.path.basename(path)):
                body = open("www/" + os.path.basename(path), "rb").read()
                headers = {"ETag": '"%s"' % hashlib.md5(body).hexdigest(), "Content-Type": "text/plain"}
                if self.headers["If-None-Match"] == headers["ETag"]:
                    status, body = 304, b""
            else:
                status = 404
            if self.command == "GET":
                fetched.append(f"{self.path} {status}")
            self.send_response(status)
            for header in {**headers, "Content-Length": len(body)}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    port = str(server.server_port)
    os.environ["WEB"] = "127.0.0.1:" + port
    os.makedirs("work", exist_ok=True)
    for step in sys.argv[1:]:
        is_run = step in ("dry", "real")
        line = f"""salt-call --local --out=json state.apply web test={step == "dry"} pillar="{{web: '$WEB'}}" """ if is_run else step
        shown = subprocess.run(line, shell=True, stdout=subprocess.PIPE, text=True).stdout
        if is_run:
            states = sorted(json.loads(shown)["local"].values(), key=lambda state: state["__run_num__"])
            shown = "".join(json.dumps([state[key] for key in ("__id__", "result", "comment", "changes")], sort_keys=True) + "\n" for state in states)
        print(">", step, sorted(set(fetched)))
        print(shown.replace("1" + port, "1PORT").replace(":" + port, ":PORT"), end="")
        fetched.clear()
cases:
  - name: with a hash
    files:
      work/held: "old\n"
      srv/salt/web.sls: |
        {% for name, source, hash in [('new', 'app.conf', 'sha256=' ~ 'port {{ 1 + 1 }}\n' | sha256), ('held', 'other.conf?v=1', ('other\n' | md5) | upper)] %}
        @ROOT@/work/{{ name }}:
          file.managed:
            - source: http://{{ pillar.web }}/{{ source }}
            - source_hash: {{ hash }}
            - mode: 640
        {% endfor %}
    run: python3 web.py dry real real 'chmod 600 work/held' dry real 'cat work/*' 'find . -path "*/extrn_files/*" -type f | sort'
  - name: with the wrong hash
    files:
      work/held: "old\n"
      srv/salt/web.sls: |
        {% for name in ['new', 'held'] %}
        @ROOT@/work/{{ name }}:
          file.managed:
            - source: http://{{ pillar.web }}/other.conf
            - source_hash: {{ 'else' | sha1 }}
        {% endfor %}
    run: python3 web.py dry real 'head work/*'
  - name: with a file of hashes
    files:
      srv/salt/web.sls: |
        @ROOT@/work/a:
          file.managed:
            - source: http://{{ pillar.web }}/other.conf
            - source_hash: http://{{ pillar.web }}/SUMS
    run: python3 web.py 'cd www && sha512sum app.conf other.conf > SUMS' dry real real 'cat work/a'
  - name: without a hash
    files:
      srv/salt/web.sls: |
        @ROOT@/work/a:
          file.managed:
            - source: http://ann:s3cret@{{ pillar.web }}/other.conf
    run: python3 web.py dry real
  - name: unverified
    files:
      srv/salt/web.sls: |
        @ROOT@/work/kept:
          file.managed:
            - source: http://{{ pillar.web }}/other.conf
            - skip_verify: True
        @ROOT@/work/fresh:
          file.managed:
            - source: http://{{ pillar.web }}/app.conf
            - skip_verify: True
            - keep_source: False
    run: python3 web.py real 'echo new | tee www/*' real 'head work/*'
  - name: by its etag
    files:
      srv/salt/web.sls: |
        @ROOT@/work/a:
          file.managed:
            - source: http://{{ pillar.web }}/other.conf
            - use_etag: True
    run: python3 web.py real real 'echo new > www/other.conf' real
  - name: as a template
    files:
      srv/salt/web.sls: |
        @ROOT@/work/a:
          file.managed:
            - source: http://{{ pillar.web }}/app.conf
            - source_hash: {{ 'port {{ 1 + 1 }}\n' | sha256 }}
            - template: jinja
    run: python3 web.py dry real real 'cat work/a'
  - name: redirects, passwords and errors
    files:
      srv/salt/web.sls: |
        {% for source in ['%s/moved/other.conf', 'ann:s3cret@%s/private/other.conf', 'ann:wrong@%s/private/app.conf', '%s/gone'] %}
        @ROOT@/work/f{{ loop.index }}:
          file.managed:
            - source: http://{{ source % pillar.web }}
            - skip_verify: True
        {% endfor %}
    run: python3 web.py dry real 'head work/*'
  - name: in a list
    files:
      srv/salt/web.sls: |
        @ROOT@/work/a:
          file.managed:
            - source:
              - salt://gone
              - http://{{ pillar.web }}/gone
              - http://{{ pillar.web }}/other.conf
            - source_hash: {{ 'other\n' | md5 }}
    run: python3 web.py dry real real
  - name: cached
    files:
      srv/salt/web.sls: |
        {% for source, hash in [('other.conf', 'other\n' | sha256), ('app.conf', 'else' | sha256), ('bare', '')] %}
        {{ source }}:
          file.cached:
            - name: http://{{ pillar.web }}/{{ source }}
            - source_hash: '{{ hash }}'
        {% endfor %}
    run: python3 web.py dry real dry real 'salt-call --local state.single file.not_cached http://$WEB/other.conf | grep -i delete'
  - name: cp functions
    run:
      - >-
        python3 web.py 'salt-call --local cp.is_cached http://$WEB/other.conf'
        'salt-call --local cp.cache_file http://$WEB/other.conf'
        'salt-call --local cp.is_cached http://$WEB/other.conf'
        'salt-call --local cp.get_file_str http://$WEB/app.conf'
        'salt-call --local cp.get_url http://$WEB/other.conf None'
        'salt-call --local cp.get_url http://$WEB/other.conf @ROOT@/work/'
        'salt-call --local cp.get_url http://$WEB/other.conf @ROOT@/work/a/b'
        'salt-call --local cp.get_url http://$WEB/other.conf @ROOT@/work/c/d makedirs=True'
        'salt-call --local cp.get_url http://$WEB/other.conf source_hash=$(md5sum < www/other.conf | cut -c1-32)'
        'find work -type f | sort'
  - name: get_url from the file server
    files:
      srv/salt/motd: "x\n"
    run:
      - mkdir work && salt-call --local cp.get_url salt://motd @ROOT@/work
      - salt-call --local cp.get_url salt://motd None
      - salt-call --local cp.get_url salt://gone @ROOT@/work
