# The packet filter of the throwaway root's own network, with the real iptables.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
files:
  saved: |
    # A comment
    *filter
    :INPUT DROP [12:345]
    :web - [0:0]
    -A INPUT ! -s 10.0.0.0/8 -i lo -p tcp -m tcp --dport 22 --tcp-flags SYN,ACK SYN -m comment --comment "for ssh" -j web
    -A web -p udp -m multiport --sports 1,2 -m state --state NEW -j REJECT --reject-with icmp-port-unreachable
    -A web -j LOG --log-prefix "web: " --log-uid
    COMMIT
cases:
  - name: chains, rules and policies
    sls: |
      web: iptables.chain_present
      ssh:
        iptables.append:
          - chain: web
          - jump: ACCEPT
          - match: [state, comment]
          - comment: Allow SSH
          - connstate: NEW
          - dport: 22
          - protocol: tcp
          - source: '! 10.0.0.0/8'
          - order: 10000
          - require: [iptables: web]
      ports:
        iptables.append: [chain: FORWARD, target: REJECT, reject-with: tcp-reset, proto: tcp, dports: [80, 443], if: not lo]
      first:
        iptables.insert: [chain: FORWARD, position: 1, jump: LOG, log-prefix: 'seen: ', d: 10.1.0.1]
      before last:
        iptables.insert: [chain: FORWARD, position: -1, jump: web]
      masquerade:
        iptables.append: [table: nat, chain: POSTROUTING, of: lan0, jump: MASQUERADE]
      six:
        iptables.append: [family: ipv6, chain: FORWARD, source: 'fd00::/8', jump: DROP]
      closed:
        iptables.set_policy: [chain: FORWARD, policy: DROP]
      wrong:
        iptables.append: [chain: absent, jump: DROP]
      wrong policy:
        iptables.set_policy: [chain: OUTPUT, policy: SOMETIMES]
    run: iptables -S; iptables -t nat -S POSTROUTING; ip6tables -S FORWARD
  - name: removing
    before: iptables -N old; iptables -N full; for n in 1 2 3 4; do iptables -A FORWARD -s 10.0.0.$n -j DROP; iptables -A full -j DROP; iptables -A old -j DROP; done
    sls: |
      old: iptables.chain_absent
      described:
        iptables.delete: [chain: FORWARD, source: 10.0.0.3, jump: DROP]
      placed:
        iptables.delete: [chain: FORWARD, position: 1]
      emptied:
        iptables.flush: [chain: full]
    run: iptables -S
  - name: saving
    sls: |
      usual:
        iptables.append: [chain: FORWARD, source: 10.0.0.1, jump: DROP, save: True]
      several:
        iptables.append:
          - rules:
            - {name: a, chain: FORWARD, source: 10.0.0.2, jump: DROP, save: /run/own/rules}
            - {name: b, chain: FORWARD, source: 10.0.0.3, jump: DROP}
      closed:
        iptables.set_policy: [family: ipv6, chain: FORWARD, policy: DROP, save: True]
    run: grep -h FORWARD /etc/iptables/rules.v4 /run/own/rules /etc/iptables/rules.v6
  - name: building rules
    template: |
      {% set build = salt['iptables.build_rule'] %}
      {{ build(match='recent,tcp', name_='ssh', set='', seconds=5, syn=None, j='DROP') }}
      {{ build(match='policy', proto='esp', dir='in', protocol='not udp', sports='! 1:5') }}
      {{ build(**{'match-set': ['a src', '!b dst'], 'to-ports': 80, 'jump': 'REDIRECT', 'random': ''}) }}
      {{ build(set='not bad src', comment='"one"', sport='not 53') }}
      {{ build('nat', 'OUTPUT', 'insert', 3, True, 'ipv6', jump='ACCEPT') }}
  - name: functions
    config: "iptables.save_filters: ['-s 10.0.0.2']"
    run:
      - salt-call --local --out=yaml iptables.get_saved_rules saved
      - salt-call --local iptables.get_saved_policy filter INPUT saved
      - salt-call --local iptables.new_chain filter web
      - salt-call --local iptables.check_chain filter web
      - salt-call --local iptables.append filter web rule='-s 10.0.0.1 -j DROP'
      - salt-call --local iptables.insert filter web 1 rule='-s 10.0.0.2 -j DROP'
      - salt-call --local iptables.check filter web rule='-s 10.0.0.3 -j DROP'
      - salt-call --local iptables.save; grep web /etc/iptables/rules.v4
      - salt-call --local iptables.delete filter web position=2
      - salt-call --local iptables.get_rules | sed -n '/web:/,$p'
      - salt-call --local iptables.get_policy filter FORWARD
