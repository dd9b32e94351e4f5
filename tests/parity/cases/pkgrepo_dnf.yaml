fixture: dnf.sh
config: |
  grains: {os: Rocky, os_family: RedHat, osarch: x86_64, osmajorrelease: 9}
files:
  other.repo: |
    # A header.

    [first]
    name = First
    mirrorlist = file:///mirrors
    #baseurl=file:///first
    enabled=0
    GPGCheck=1
    gpgkey=file:///one
           file:///two

    [second]
    name=Second
    baseurl=file:///second
    enabled=0

    [third]
    name=Third
    baseurl=file:///third
    enabled=0
cases:
  - name: functions
    before: &copy cp other.repo /etc/yum.repos.d
    files:
      srv/salt/calls.jinja: |
        {% macro show(function) %}{{ salt['pkg.' ~ function](*varargs, **kwargs)|json }}{% endmacro -%}
        {{ show('list_repos') }}
        {{ show('get_repo', 'first') }}
        {{ show('get_repo', 'none') }}
        {{ show('mod_repo', 'first', gpgcheck='', priority=5, enabled=False) }}
        {{ show('del_repo', 'second') }}
        {{ show('del_repo', 'none') }}
    run:
      - salt-call --local slsutil.renderer salt://calls.jinja default_renderer=jinja
      - &show cd /etc/yum.repos.d; tail -n +1 *

  - name: managed and absent
    before: *copy
    sls: |
      vendor:
        pkgrepo.managed:
          - humanname: The vendor
          - baseurl: file:///srv/rpm/vendor
          - gpgcheck: 0
          - gpgkey: file:///key
          - skip_if_unavailable: True
          - comments: ['#mirrorlist=file:///mirrors']
      first:
        pkgrepo.managed:
          - baseurl: file:///first
          - gpgcheck: False
          - disabled: True
      second:
        pkgrepo.managed:
          - humanname: Second
          - enabled: False
      third: pkgrepo.absent
      none: pkgrepo.absent
      with a key:
        pkgrepo.absent:
          - keyid: ABCDEF12
      nowhere: pkgrepo.managed
      twice:
        pkgrepo.managed:
          - baseurl: file:///twice
          - mirrorlist: file:///mirrors
    run:
      - *show
      - salt-call --local pkg.latest_version product refresh=False
      - salt-call --local pkg.del_repo vendor
