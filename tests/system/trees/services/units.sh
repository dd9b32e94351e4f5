# Makes the units that the other files here work on. Each logs what is done to it.
set -e
mkdir /run/logs

unit() {
    cat <<END
[Service]
ExecStartPre=/bin/sh -c 'echo start >> /run/logs/%N'
ExecStart=/bin/sleep infinity
ExecReload=/bin/sh -c 'echo reload >> /run/logs/%N'
ExecStopPost=/bin/sh -c 'echo stop >> /run/logs/%N'
[Install]
WantedBy=multi-user.target
END
}

running='t-up t-up-enable t-up-disable t-kill t-kill-disable t-restart t-reload t-force t-edited t-listen t-leave'
cd /lib/systemd/system
for name in $running t-start t-start-enable t-start-disable t-delay t-down t-down-enable t-enable \
    t-disable t-mask t-mask-runtime t-unmask t-unmask-start t-unmask-runtime t-masked t-instance@; do
    unit > "$name.service"
done
unit | sed '/^\[Install/,$d' > t-static.service
unit | sed '/ExecReload/d' > t-no-reload.service
unit | sed '$a Alias=t-alias.service' > t-aliased.service
unit | sed 's|^ExecStart=.*|ExecStart=/bin/false\nType=oneshot|' > t-broken.service
unit | sed 's|^ExecStart=.*|ExecStart=/bin/true\nType=oneshot|' > t-brief.service
printf '[Timer]\nOnActiveSec=1d\nUnit=t-down.service\n[Install]\nWantedBy=timers.target\n' > t-clock.timer

cat > /etc/init.d/t-script <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: t-script
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
echo "$1" >> /run/logs/t-script
END
chmod +x /etc/init.d/t-script

mkdir /etc/systemd/system/t-edited.service.d
echo '[Service]' > /etc/systemd/system/t-edited.service.d/log.conf

systemctl enable --no-reload t-up-disable t-kill-disable t-start-disable t-disable t-aliased
systemctl mask --no-reload t-unmask t-unmask-start t-masked
systemctl mask --no-reload --runtime t-unmask-runtime
systemctl daemon-reload
systemctl start $running t-no-reload

# Systemd has yet to hear of this one.
unit > /etc/systemd/system/t-new.service
