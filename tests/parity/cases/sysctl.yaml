# Kernel parameters: only those of the throwaway root's own network.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
cases:
  - name: values and files
    before:
      - sysctl -qw net.ipv4.ip_forward=0 net.core.somaxconn=128 net.ipv4.ip_default_ttl=64 net.ipv4.tcp_syn_retries=6
      - printf '# net.core.somaxconn = 1\nnet.core.somaxconn=128\n\nnet.ipv4.tcp_syn_retries = 3\n' > work/own.conf
    sls: |
      net.ipv4.ip_forward:
        sysctl.present:
          - value: 1
      net.ipv4.ip_default_ttl:
        sysctl.present:
          - value: '64'
      net.ipv4.ip_local_port_range:
        sysctl.present:
          - value: 20000   30000
          - config: @ROOT@/work/new/ports.conf
      net.core.somaxconn:
        sysctl.present:
          - value: 512
          - config: @ROOT@/work/own.conf
      net.ipv4.tcp_syn_retries:
        sysctl.present:
          - value: 3
          - config: @ROOT@/work/own.conf
    run:
      - cat /etc/sysctl.conf
      - sysctl net.ipv4.ip_forward net.ipv4.ip_local_port_range net.core.somaxconn net.ipv4.tcp_syn_retries
  - name: functions
    run:
      - salt-call --local sysctl.default_config
      - salt-call --local --out=json sysctl.assign net.ipv4.ip_default_ttl 70
      - salt-call --local --out=json sysctl.get net.ipv4.ip_default_ttl
      - salt-call --local sysctl.persist net.ipv4.ip_default_ttl 71
      - salt-call --local sysctl.persist net.ipv4.ip_default_ttl 71
      - salt-call --local --out=json sysctl.show /etc/sysctl.conf
      - salt-call --local --out=json sysctl.show /etc/absent.conf
      - salt-call --local --out=json sysctl.show | grep ip_default_ttl
  - name: a parameter that does not exist
    sls: |
      net.ipv4.absent:
        sysctl.present:
          - value: 1
