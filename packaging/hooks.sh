# What a daemon's package does as it comes and goes. The .deb and the .rpm both carry this text.

has_systemd() { [ -d /run/systemd/system ]; }

# Salt's package disables its unit as it leaves, and ours has the same name.
note_if_enabled() {
    for unit in "$@"; do
        if [ -L "/etc/systemd/system/multi-user.target.wants/$unit.service" ]; then
            : > "/run/saltire-resumes-$unit"
        fi
    done
}

resume_units() {
    for unit in "$@"; do
        if [ -n "${DPKG_MAINTSCRIPT_PACKAGE:-}" ] && command -v deb-systemd-helper > /dev/null; then
            deb-systemd-helper unmask "$unit.service" || true
        fi
        action=try-restart
        if [ -e "/run/saltire-resumes-$unit" ]; then
            rm "/run/saltire-resumes-$unit"
            systemctl --quiet enable "$unit.service" || true
            action=restart
        fi
        if has_systemd; then
            systemctl daemon-reload
            # A job of this very daemon may be what runs the package manager.
            systemctl --no-block "$action" "$unit.service" || true
        fi
    done
}

retire_units() {
    for unit in "$@"; do
        systemctl --quiet disable "$unit.service" || true
        if has_systemd; then systemctl stop "$unit.service" || true; fi
    done
}

# A host that has had a master keeps its settings, and so the user that owns its keys.
set_up_master() {
    getent group salt > /dev/null || groupadd --system salt
    getent passwd salt > /dev/null ||
        useradd --system --gid salt --home-dir /var/cache/salt/master --shell /usr/sbin/nologin salt
    if [ ! -e /etc/salt/master ] && [ ! -e /etc/salt/pki/master ]; then
        echo 'user: salt' > /etc/salt/master
    fi
}
