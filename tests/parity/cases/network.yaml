# The network functions that do not depend on the host's interfaces.
files:
  tools/ping: |
    #!/bin/sh
    echo "ping $*"
    case "$*" in *127.0.0.2) exit 1 ;; esac
cases:
  - name: the network of an address
    run:
      - salt-call --local network.calc_net 172.17.0.21 255.255.255.240
      - salt-call --local network.calc_net 172.17.0.21 netmask=12
      - salt-call --local network.calc_net 2a02:f6e:a000:80:84d8:8332:7866:4e07/64
  - name: the parts of a CIDR
    run:
      - salt-call --local network.convert_cidr 172.31.9.9/16 --out=json
      - salt-call --local network.convert_cidr 2001:db8::/126 --out=json
  - name: an address in a subnet
    run:
      - salt-call --local network.ip_in_subnet 172.17.0.4 172.16.0.0/12
      - salt-call --local network.ip_in_subnet '["::1", 10.0.0.1]' 10.0.0.0/255.0.0.0
      - salt-call --local network.ip_in_subnet 10.0.0.1 10.0.0.1/8
  - name: private and loopback addresses
    run:
      - salt-call --local network.is_private 198.18.0.1
      - salt-call --local network.is_private 100.64.0.1
      - salt-call --local network.is_private ::ffff:10.0.0.1
      - salt-call --local network.is_loopback 127.9.9.9
  - name: an unknown address family
    stderr: true
    run: salt-call --local network.routes ipx
  - name: connecting where nothing listens
    run:
      - salt-call --local network.connect 127.0.0.1 --out=json
      - salt-call --local network.connect 127.0.0.1 1 timeout=2 --out=json
      - salt-call --local network.connect 127.0.0.1 1 family=ipv6 --out=json
  - name: what ping is given, and what is made of its answer
    run:
      - chmod +x tools/ping
      - PATH=$PWD/tools:$PATH salt-call --local network.ping 127.0.0.1 timeout=3
      - PATH=$PWD/tools:$PATH salt-call --local network.ping 127.0.0.2
      - PATH=$PWD/tools:$PATH salt-call --local network.ping 127.0.0.2 return_boolean=True
