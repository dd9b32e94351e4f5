# The ps functions. Each call has a PID namespace of its own, so it sees only what `crowd` starts.
fixture: unchanged.sh
files:
  alone: |
    # A wrapper around Python would use up ids.
    python=$(python3 -c 'import sys; print(sys.executable)')
    exec unshare --pid --fork --kill-child --mount-proc "$python" crowd.py "$@"
  # Its children are 2, 3, 4 and 5. Afterwards it says what became of each.
  crowd.py: |
    import os, shutil, signal, subprocess, sys
    assert os.getpid() == 1
    def start(name, seconds, **options):
        shutil.copy("/bin/sleep", "/tmp/" + name)
        return subprocess.Popen(["/tmp/" + name, seconds], cwd="/tmp", env={"A": "b=c"}, **options)
    crowd = [
        start("napper", "601"),
        start("napper-of-nobody", "602", user=65534, group=65534),
        start("odd) (name", "603"),
        start("halted", "604"),
    ]
    crowd[3].send_signal(signal.SIGSTOP)
    os.waitpid(crowd[3].pid, os.WUNTRACED)
    subprocess.call(["salt-call", "--local", "--out=json"] + sys.argv[1:])
    for child in crowd:
        child.kill()
    print([signal.Signals(-child.wait()).name for child in crowd])
cases:
  - name: finding processes
    files:
      srv/salt/t: |
        {% set pgrep = salt['ps.pgrep'] %}
        {{ salt['ps.get_pid_list']()[:5] }} {{ salt['ps.status']('stopped') | json }}
        {{ pgrep('napper') }} {{ pgrep('of-nobody') }} {{ pgrep('napper', 'nobody') }} {{ pgrep(') (') }} {{ pgrep('601') }}
        {{ pgrep('per 601', full=true) }} {{ pgrep('^nap+er$', pattern_is_regex=true) }}
        {{ salt['ps.proc_info'](3, 'pid ppid name exe cmdline cwd environ status username num_threads'.split()) | json }}
        {% set info = salt['ps.proc_info'](3) %}
        {{ info.uids | list }} {{ info.gids | list }}
        {% for name in 'cpu_times', 'memory_info', 'io_counters', 'num_ctx_switches' %}{{ info[name] | length }} {% endfor %}
        {% set top = salt['ps.top'](100, 0) | selectattr('pid', 'eq', 5) | first %}
        {{ top | list }} {{ top.cmd }} {{ top.user }} {{ top.status }} {{ top.cpu | list }} {{ top.mem | list }}
        {{ salt['ps.top'](2, 0) | length }}
        {% set name, lines, count = salt['ps.psaux']('napper.* 60[12]') %}{{ name }} {{ lines | length }} {{ count }}
    run: sh alone slsutil.renderer salt://t default_renderer=jinja
  - name: signalling processes
    files:
      srv/salt/t: |
        {{ salt['ps.kill_pid'](2, 0) }} {{ salt['ps.kill_pid'](30000) }} {{ salt['ps.pkill']('no such name') }}
        {{ salt['ps.pkill']('napper', user='nobody', signal=1) }} {{ salt['ps.kill_pid'](4, 10) }}
        {{ salt['ps.pkill']('napper 601', full=true) }}
    run: sh alone slsutil.renderer salt://t default_renderer=jinja
  - name: logins
    files:
      log_in: |
        printf '[%s] [%s] [%-4s] [%-8s] [%-12s] [%-20s] [0.0.0.0        ] [2020-01-02T03:04:05,000000+00:00]\n' \
          7 00041 ts/0 ada pts/0 gate.example  8 00042 ts/1 gone pts/1 ''  7 00043 tty7 bob tty7 :0 |
          utmpdump --reverse > /var/run/utmp
    run: [sh log_in, salt-call --local --out=json ps.get_users]
  - name: the host
    live: true
    template: |
      {% for name in 'cpu_times', 'virtual_memory', 'swap_memory', 'network_io_counters', 'disk_io_counters' %}
      {% for key, value in salt['ps.' ~ name]().items() %}{{ key }}:{{ value is integer }} {% endfor %}
      {%- endfor %}
      {{ salt['ps.num_cpus']() }} {{ salt['ps.cpu_times'](true) | length }} {{ salt['ps.cpu_percent'](per_cpu=true) | length }}
      {{ 0 <= salt['ps.cpu_percent']() <= 100 }} {{ salt['ps.total_physical_memory']() }} {{ salt['ps.swap_memory']().total }}
      {{ salt['ps.boot_time']('%Y') }} {{ salt['ps.boot_time']() // 100000 }} {{ salt['ps.proc_info'](1, ['create_time']).create_time // 100000 }}
      {{ salt['ps.network_io_counters']('none') }} {{ salt['ps.disk_io_counters']('none') }} {{ salt['ps.network_io_counters']('lo').errin }}
      {% do salt['cmd.shell']('mkdir "/tmp/a b" && mount -t tmpfs -o size=64k none "/tmp/a b" && head -c 5000 /dev/zero > "/tmp/a b/file"') %}
      {{ salt['ps.disk_usage']('/tmp/a b') }} {{ salt['ps.disk_partitions']() | map(attribute='fstype') | list }}
      {{ salt['ps.disk_partition_usage'](true) | selectattr('mountpoint', 'eq', '/tmp/a b') | list }}
      {{ salt['ps.ss']('no such socket') }}
