# Locales, with files alone and with a stand-in for localectl.
fixture: machine.sh
config: "grains: {os: Debian, os_family: Debian, osmajorrelease: 12, systemd: {version: '252'}}"
cases:
  - name: the system locale
    before: printf 'LANG=C\nLC_TIME=POSIX\n' > /etc/default/locale
    sls: |
      C.UTF-8: locale.system
    run:
      - cat /etc/default/locale
      - salt-call --local locale.get_locale
  - name: compiling
    sls: |
      C.UTF-8: locale.present
      de_DE ISO-8859-1: locale.present
      en_GB.UTF-8: locale.present
      xx_XX.UTF-8: locale.present
    run:
      - grep . /etc/locale.gen
      - salt-call --local locale.list_avail
      - salt-call --local locale.avail en_gb.utf-8
  - name: red hat
    config: "grains: {os: Rocky, os_family: RedHat}"
    before: mkdir /etc/sysconfig; rm /etc/locale.gen /usr/sbin/locale-gen
    sls: |
      de_DE.ISO-8859-1: locale.present
      system:
        locale.system:
          - name: de_DE.ISO-8859-1
    run: cat /etc/sysconfig/i18n
  - name: under systemd
    files:
      localectl: |
        #!/bin/sh
        case $1 in
          set-locale) shift; printf '%s\n' "$@" | sort > /run/locale ;;
          *) sed '1s/^/System Locale: /' /run/locale; echo '    VC Keymap: (unset)' ;;
        esac
    before: install localectl /usr/bin; mkdir -p /run/systemd/system; printf 'LANG=C\nLC_TIME=POSIX\n' > /run/locale
    sls: |
      C.UTF-8: locale.system
    run:
      - cat /run/locale
      - salt-call --local sysctl.default_config
