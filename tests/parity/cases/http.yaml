files:
  # Serves on a free port for as long as salt-call runs, and tells it the address.
  serve.py: |
    import http.server, json, subprocess, sys, threading
    class Echo(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            heard = [self.headers[name] for name in ("Authorization", "X-Word", "Content-Type")]
            body = json.dumps([self.command, self.path, sent, heard]).encode()
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("content-type", "text/plain" if self.path == "/plain" else "application/json")
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)
        do_POST = do_PUT = do_GET
    server = http.server.HTTPServer(("127.0.0.1", 0), Echo)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    render = "salt-call --local --out=json slsutil.renderer salt://t".split()
    sys.exit(subprocess.call(render + ["url=http://127.0.0.1:%d" % server.server_port]))
cases:
  - name: query
    files:
      srv/salt/t: |
        {% set query = salt['http.query'] %}
        - {{ query(url) | json }}
        - {{ query(url ~ '/a', params={'k': 'b &é', 'n': 1}, decode=true, status=true) | json }}
        - {{ query(url ~ '/plain', decode=true) | json }}
        - {{ query(url ~ '/plain', decode=true, decode_type='yaml', text=true) | json }}
        - {{ query(url ~ '/gone') | json }}
        - {{ query(url, method='POST', data={'a': 'b c'}, username='u', password='p') | json }}
        - {{ query(url, method='PUT', data='raw', header_dict={'X-Word': 'w'}) | json }}
        - {{ query(url, headers=true).headers['Content-Type'] }}
        - {{ url | http_query(status=true) | json }}
    run: python3 serve.py
