# `packaging/build` defines the macros that this does not, and has staged each package's files.
Name: saltire
Version: %{saltire_version}
Release: %{saltire_release}
Summary: A replacement for Salt
License: Apache-2.0

%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global hooks %(cat %{hooks_file})

%description
A replacement for Salt's master, minion and commands.

%package common
Summary: Saltire's salt-call, and what its daemons share
Provides: salt = %{salt_version}
Conflicts: salt

%description common
Saltire's salt-call, and what its daemons share.

%package master
Summary: Saltire's master and syndic, and their commands
Requires: saltire-common = %{version}-%{release}
Requires(post): /usr/sbin/useradd
Provides: salt-master = %{salt_version}, salt-syndic = %{salt_version}
Conflicts: salt-master, salt-syndic

%description master
Saltire's master and syndic, and their commands.

%package minion
Summary: Saltire's minion
Requires: saltire-common = %{version}-%{release}
Provides: salt-minion = %{salt_version}
Conflicts: salt-minion

%description minion
Saltire's minion.

%install
cp -a %{stage}/common/. %{stage}/master/. %{stage}/minion/. %{buildroot}
mv %{buildroot}/etc/logrotate.d/salt-common %{buildroot}/etc/logrotate.d/salt

%pre master
%{hooks}
if [ "$1" = 1 ]; then note_if_enabled salt-master salt-syndic; fi

%post master
%{hooks}
mkdir -p /etc/salt
set_up_master

%posttrans master
%{hooks}
# To own a folder would reset its owner and its mode at each upgrade.
mkdir -p /etc/salt/master.d /var/log/salt
resume_units salt-master salt-syndic

%preun master
%{hooks}
if [ "$1" = 0 ]; then retire_units salt-master salt-syndic; fi

%pre minion
%{hooks}
if [ "$1" = 1 ]; then note_if_enabled salt-minion; fi

%posttrans minion
%{hooks}
mkdir -p /etc/salt/minion.d /var/log/salt
resume_units salt-minion

%preun minion
%{hooks}
if [ "$1" = 0 ]; then retire_units salt-minion; fi

%files common -f %{stage}/common.list
%config(noreplace) /etc/logrotate.d/salt

# To claim a config file keeps it in place as Salt's package leaves. A ghost is never written or erased.
%files master -f %{stage}/master.list
%ghost %config(noreplace) /etc/salt/master

%files minion -f %{stage}/minion.list
%ghost %config(noreplace) /etc/salt/minion
