# Network grains and functions on a made-up host, in namespaces of its own that lead nowhere.
files:
  hosts: |
    127.0.0.1 localhost
    10.1.0.5 lab.example.com lab
    2001:db8::5 lab.example.com lab
    10.1.0.6 second second.example.org
  nsswitch.conf: "passwd: files\ngroup: files\nhosts: files\n"
  lab: |
    exec unshare --map-root-user --net --mount --uts sh -e build "$@"
  build: |
    PATH=$PATH:/usr/sbin:/sbin
    hostname lab
    mount --bind hosts /etc/hosts
    mount --bind nsswitch.conf /etc/nsswitch.conf
    ip link add lan0 address 02:00:00:00:00:01 type veth peer name lan1 address 02:00:00:00:00:02
    ip link add idle0 address 02:00:00:00:00:03 type bridge
    for link in lan0 lan1; do ip link set $link addrgenmode none; done
    for link in lo lan0 lan1; do ip link set $link up; done
    ip address add 10.1.0.5/24 broadcast + dev lan0
    ip address add 10.1.0.6/24 dev lan0 label lan0:extra
    ip address add 100.64.9.1/10 dev lan0
    ip address add 2001:db8::5/64 dev lan0 nodad
    ip address add fe80::5/64 dev lan0 nodad
    ip address add 10.8.0.1 peer 10.8.0.2/30 dev lan1
    ip address add fd00::1 peer fd00::2/128 dev lan1 nodad
    ip route add default via 10.1.0.1
    ip route add 10.20.0.0/16 via 10.1.0.2
    ip route add 10.30.0.7/32 via 10.1.0.2
    ip route add unreachable 10.40.0.0/16
    ip -6 route add default dev lan1
    ip neighbour add 10.1.0.1 lladdr 02:00:00:00:00:09 dev lan0
    # The kernel adds the routes of an IPv6 address a little later.
    until [ "$(ip -6 route show table local type local | wc -l)" = 4 ]; do sleep 0.01; done
    if [ "$HIDE" ] && command -v "$HIDE" >/dev/null; then mount --bind /dev/null "$(command -v "$HIDE")"; fi
    exec salt-call --local --out=json "$@"
cases:
  - name: interfaces
    run: sh lab network.interfaces
  - name: the grains of names and addresses
    config: "enable_fqdns_grains: true"
    run: >-
      sh lab grains.item localhost nodename host domain fqdn fqdns fqdn_ip4 fqdn_ip6 ipv4 ipv6
      ip_gw ip4_gw ip6_gw ip_interfaces ip4_interfaces ip6_interfaces hwaddr_interfaces
  - name: the names of the host
    run: [sh lab network.get_hostname, sh lab network.get_fqdn]
  - name: one interface
    run:
      - sh lab network.interface lan0
      - sh lab network.interface_ip idle0
      - sh lab network.hwaddr lan1
      - sh lab network.interface_ip wan0
  - name: addresses
    run:
      - sh lab network.ip_addrs type=public
      - sh lab network.ipaddrs 'lo, *1' include_loopback=True
      - sh lab network.ip_addrs cidr=10.1.0.0/16
      - sh lab network.ip_addrs6
  - name: subnets
    run:
      - sh lab network.subnets '[lan0, lo]'
      - sh lab network.subnets6
      - sh lab network.in_subnet 127.0.0.0/8
      - sh lab network.ip_networks include_loopback=True
      - sh lab network.ip_networks lan1 verbose=True
  - name: routes
    live: true
    run: [sh lab network.routes, sh lab network.default_route inet6]
  - name: routes where only ip is installed
    run: [HIDE=netstat sh lab network.routes inet, HIDE=netstat sh lab network.default_route]
  - name: neighbours and connections
    run: [sh lab network.arp, sh lab network.active_tcp]
