# The http states, and more arguments of http.query.
files:
  # Serves on a free port for as long as salt-call runs, and then lists what it was asked for.
  serve.py: |
    import http.server, json, os, socket, subprocess, sys, threading
    asked = []
    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            asked.append([self.command, self.path, sent, self.headers["X-Word"]])
            is_starting = self.path.startswith("/slow") and asked.count(asked[-1]) < 3
            body = (self.headers["User-Agent"] if self.path == "/agent" else "all is well").encode()
            self.send_response(503 if is_starting else 404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)
        do_POST = do_GET
    server = http.server.HTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    urls = {"URL": "http://127.0.0.1:%d" % server.server_port, "CLOSED": "http://127.0.0.1:%d" % closed.getsockname()[1]}
    command = ["salt-call", "--local", "--out=json"] + sys.argv[1:]
    answer = json.loads(subprocess.run(command, env={**os.environ, **urls}, stdout=subprocess.PIPE).stdout)["local"]
    if sys.argv[1] == "state.apply":
        answer = sorted(answer.values(), key=lambda it: it["__run_num__"])
        answer = [[it[key] for key in ("__id__", "result", "comment", "changes", "data")] for it in answer]
    for line in answer + asked:
        print(json.dumps(line, sort_keys=True))
cases:
  - name: query
    files:
      srv/salt/site.sls: |
        {% set url = salt['environ.get']('URL') %}
        status: {http.query: [name: {{ url }}, status: 200]}
        both: {http.query: [name: {{ url }}, status: '200', match: is well]}
        other text: {http.query: [name: {{ url }}, status: 200, match: ill]}
        patterns: {http.query: [name: {{ url }}, status: '2\d\d', status_type: pcre, match: '^all.*l$', match_type: pcre]}
        other patterns: {http.query: [name: {{ url }}, status: '^3', status_type: pcre, match: '^is', match_type: pcre]}
        listed: {http.query: [name: {{ url }}/gone, status: [200, 404], status_type: list]}
        not listed: {http.query: [name: {{ url }}, status: [301, 302], status_type: list]}
        an error has no text: {http.query: [name: {{ url }}/gone, match: well]}
        unless it is no error: {http.query: [name: {{ url }}/gone, match: well, raise_error: false]}
        post: {http.query: [name: {{ url }}/form, status: 200, method: POST, data: {a: b c}, header_dict: {X-Word: w}]}
        refused: {http.query: [name: {{ salt['environ.get']('CLOSED') }}, status: 200]}
        nothing: {http.query: [name: {{ url }}]}
    run: [python3 serve.py state.apply site test=True, python3 serve.py state.apply site]
  - name: waiting
    files:
      srv/salt/site.sls: |
        {% set url = salt['environ.get']('URL') %}
        state: {http.wait_for_successful_query: [name: {{ url }}/slow/1, status: 200, request_interval: 0.01]}
        argument: {http.query: [name: {{ url }}/slow/2, match: well, wait_for: 60]}
        in vain: {http.wait_for_successful_query: [name: {{ url }}/gone, status: 200, wait_for: 0]}
    run: python3 serve.py state.apply site
  - name: functions
    files:
      body: from a file
      headers: "X-Word: filed\n"
      srv/salt/t: |
        {% set url, query = salt['environ.get']('URL'), salt['http.query'] %}
        - {{ query(url, method='POST', data_file='@ROOT@/body', header_file='@ROOT@/headers') | json }}
        - {{ query(url, header_list=['X-Word: listed', 'nothing'], header_dict={'X-Word': 'named'}) | json }}
        - {{ query(url ~ '/agent', agent='probe/1', text_out='@ROOT@/out') | json }}
        - {{ query(url ~ '/gone', raise_error=false, status=true, opts={'http_request_timeout': 60}) | json }}
        - {{ query(url, params={'a': 1}, decode_body=false, backend='tornado', hide_fields=['a']).body | list | length }}
        - {{ query(url ~ '/never', test=true) | json }}
        - {{ salt['http.wait_for_successful_query'](url ~ '/slow', status=true) | json }}
        - {{ salt['http.wait_for_successful_query'](url ~ '/gone', wait_for=0) | json }}
    run: [python3 serve.py slsutil.renderer salt://t, cat out]
