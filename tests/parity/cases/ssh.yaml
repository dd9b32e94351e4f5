# ssh_auth, ssh_known_hosts and the functions beneath them. Nobody has the private halves of these keys.
fixture: ssh.sh
files:
  show: |
    find /srv/ann -mindepth 1 -printf '%p %m %U:%G\n' | LC_ALL=C sort
    cat /srv/ann/.ssh/*s
  old: |
    # Ann's keys
    no-pty ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ first  one

    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3
  hosts: |
    one.test,127.0.0.9 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ
    two.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3
    [two.test]:2222 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJhQf2XaYrO2VccdDzs79jhuAgtGbKNs9Hn4qbmKciIQ
  give: install -D -o ann -g 100 -m 640 "$1" "/srv/ann/.ssh/$2"
  srv/salt/team.pub: |
    # The team
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3 second
    from="10.0.0.1,10.0.0.2" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJhQf2XaYrO2VccdDzs79jhuAgtGbKNs9Hn4qbmKciIQ third
  srv/salt/empty.pub: "# None\n"
cases:
  - name: new keys
    sls: |
      AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ:
        ssh_auth.present:
          - user: ann
          - enc: ed25519
          - options: [no-pty, 'command="echo hi"']
      no-pty,no-agent-forwarding ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3 a long comment:
        ssh_auth.present: [{user: ann}]
      AAAAC3NzaC1lZDI1NTE5AAAAIJhQf2XaYrO2VccdDzs79jhuAgtGbKNs9Hn4qbmKciIQ third:
        ssh_auth.present: [{user: ann}, {enc: ssh-ed25519}, {config: '%h/keys/%u'}]
      homeless:
        ssh_auth.present: [{name: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ}, {user: bob}]
      nobody's:
        ssh_auth.present: [{name: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ}, {user: ghost}]
    run: [sh show, cat /srv/ann/keys/ann]

  - name: changed and removed
    before: sh give old authorized_keys
    sls: |
      ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ renamed:
        ssh_auth.present: [{user: ann}]
      AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3:
        ssh_auth.absent: [{user: ann}]
      AAAAC3NzaC1lZDI1NTE5AAAAIJhQf2XaYrO2VccdDzs79jhuAgtGbKNs9Hn4qbmKciIQ:
        ssh_auth.absent: [{user: ann}]
    run: sh show

  - name: keys from a file
    before: [sh give old authorized_keys, sh give old others]
    sls: |
      team:
        ssh_auth.present: [{user: ann}, {source: salt://team.pub}]
      former team:
        ssh_auth.absent: [{user: ann}, {source: salt://team.pub}, {config: .ssh/others}]
      empty:
        ssh_auth.present: [{user: ann}, {source: salt://empty.pub}]
    run: sh show

  - name: only these keys
    before: sh give old authorized_keys
    sls: |
      ann's:
        ssh_auth.manage:
          - user: ann
          - ssh_keys:
            - no-pty ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ first one
            - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJhQf2XaYrO2VccdDzs79jhuAgtGbKNs9Hn4qbmKciIQ third
    run: sh show

  - name: known hosts
    before: sh give hosts known_hosts
    sls: |
      one.test:
        ssh_known_hosts.absent: [{user: ann}]
      two.test:
        ssh_known_hosts.present:
          - {user: ann}
          - {enc: ssh-ed25519}
          - {key: AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ}
          - {hash_known_hosts: False}
      new.test:
        ssh_known_hosts.present:
          - {user: ann}
          - {enc: ssh-ed25519}
          - {key: AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3}
          - {port: 2200}
          - {hash_known_hosts: False}
          - {config: .ssh/more_hosts}
      relative:
        ssh_known_hosts.present: [{config: hosts}]
      none.test:
        ssh_known_hosts.absent: []
    run: sh show

  - name: a hashed host
    sls: |
      new.test:
        ssh_known_hosts.present: [{user: ann}, {enc: ssh-ed25519}, {key: AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3}]
    run:
      - cut -c1-3 /srv/ann/.ssh/known_hosts
      - ssh-keygen -F new.test -f /srv/ann/.ssh/known_hosts | cut -d' ' -f2-
      - stat -c '%a %U' /srv/ann/.ssh /srv/ann/.ssh/known_hosts

  - name: functions
    before: [sh give old authorized_keys, sh give hosts known_hosts, sh give old id_rsa.pub]
    run:
      - salt-call --local --out=json ssh.auth_keys ann fingerprint_hash_type=md5
      - salt-call --local --out=json ssh.auth_keys '[ann, bob]'
      - salt-call --local --out=json ssh.check_key_file ann salt://team.pub
      - salt-call --local ssh.check_key ann AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3 ed25519 other '[]'
      - salt-call --local ssh.set_auth_key ann AAAAC3NzaC1lZDI1NTE5AAAAIJhQf2XaYrO2VccdDzs79jhuAgtGbKNs9Hn4qbmKciIQ enc=ed25519 comment=third
      - salt-call --local ssh.set_auth_key ann 'not!a!key'
      - salt-call --local ssh.set_auth_key_from_file ann salt://team.pub
      - salt-call --local ssh.rm_auth_key ann AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ
      - salt-call --local ssh.rm_auth_key_from_file ann salt://team.pub
      - salt-call --local --out=json ssh.get_known_host_entries ann two.test port=2222
      - salt-call --local ssh.check_known_host ann one.test key=AAAAC3NzaC1lZDI1NTE5AAAAIO2M6Jbgzi5yUFu30wxCVtK+CRbRJ7GDZHfZAV+eIVI3
      - salt-call --local --out=json ssh.set_known_host ann one.test key=AAAAC3NzaC1lZDI1NTE5AAAAIBGlmKVYgRUA25tcOmjtPxzt9bFkOylj5HR/4Sv0g5MZ enc=ssh-ed25519
      - salt-call --local --out=json ssh.rm_known_host ann two.test port=2222
      - salt-call --local --out=json ssh.user_keys ann
      - mkdir own; for end in '' .pub -cert.pub; do echo "key$end" > "own/ssh_host_rsa_key$end"; done
      - salt-call --local ssh.host_keys @ROOT@/own private=False
      - sh show
