# Made-up hosts: their files, and what each command line prints. After a change, run record.py.

nothing: {}

Debian 12:
  files:
    /etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"
      NAME="Debian GNU/Linux"
      VERSION_ID="12"
      VERSION="12 (bookworm)"
      VERSION_CODENAME=bookworm
      ID=debian
    /etc/debian_version: "12.7\n"
  programs:
    dpkg --print-architecture: ppc64el

Debian testing:
  files:
    /etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux forky/sid"
      NAME="Debian GNU/Linux"
      VERSION_CODENAME=forky
      ID=debian
    /etc/debian_version: "forky/sid\n"
  programs:
    dpkg --print-architecture: ppc64el

Debian testing with lsb_release:
  files:
    /etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux forky/sid"
      NAME="Debian GNU/Linux"
      VERSION_CODENAME=forky
      ID=debian
    /etc/debian_version: "forky/sid\n"
  programs:
    dpkg --print-architecture: ppc64el
    lsb_release -a: "Distributor ID:\tDebian\nDescription:\tDebian GNU/Linux forky/sid\nRelease:\tn/a\nCodename:\tforky\n"

Ubuntu 24.04:
  files:
    /etc/os-release: |
      PRETTY_NAME="Ubuntu 24.04.1 LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION="24.04.1 LTS (Noble Numbat)"
      VERSION_CODENAME=noble
      ID=ubuntu
      ID_LIKE=debian
      UBUNTU_CODENAME=noble
    /etc/lsb-release: |
      DISTRIB_ID=Ubuntu
      DISTRIB_RELEASE=24.04
      DISTRIB_CODENAME=noble
      DISTRIB_DESCRIPTION="Ubuntu 24.04.1 LTS"
  programs:
    dpkg --print-architecture: ppc64el

Ubuntu with only the vendor file:
  files:
    /usr/lib/os-release: |
      PRETTY_NAME="Ubuntu 24.04.1 LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION="24.04.1 LTS (Noble Numbat)"
      VERSION_CODENAME=noble
      ID=ubuntu
      ID_LIKE=debian
      UBUNTU_CODENAME=noble
  programs:
    dpkg --print-architecture: ppc64el

Ubuntu without os-release:
  files:
    /etc/lsb-release: |
      DISTRIB_ID=Ubuntu
      DISTRIB_RELEASE=12.04
      DISTRIB_CODENAME=precise
      DISTRIB_DESCRIPTION="Ubuntu precise (12.04.5 LTS)"
  programs:
    dpkg --print-architecture: ppc64el

Mint 21:
  files:
    /etc/os-release: |
      NAME="Linux Mint"
      VERSION="21.3 (Virginia)"
      ID=linuxmint
      ID_LIKE="ubuntu debian"
      PRETTY_NAME="Linux Mint 21.3"
      VERSION_ID="21.3"
      VERSION_CODENAME=virginia
      UBUNTU_CODENAME=jammy
    /etc/lsb-release: |
      DISTRIB_ID=LinuxMint
      DISTRIB_RELEASE=21.3
      DISTRIB_CODENAME=virginia
      DISTRIB_DESCRIPTION="Linux Mint 21.3 Virginia"
  programs:
    dpkg --print-architecture: ppc64el

Pop:
  files:
    /etc/os-release: |
      NAME="Pop!_OS"
      VERSION="22.04 LTS"
      ID=pop
      ID_LIKE="ubuntu debian"
      PRETTY_NAME="Pop!_OS 22.04 LTS"
      VERSION_ID="22.04"
      VERSION_CODENAME=jammy
    /etc/lsb-release: |
      DISTRIB_ID=Pop
      DISTRIB_RELEASE=22.04
      DISTRIB_CODENAME=jammy
      DISTRIB_DESCRIPTION="Pop!_OS 22.04 LTS"
  programs:
    dpkg --print-architecture: ppc64el

Raspbian 11:
  files:
    /etc/os-release: |
      PRETTY_NAME="Raspbian GNU/Linux 11 (bullseye)"
      NAME="Raspbian GNU/Linux"
      VERSION_ID="11"
      VERSION="11 (bullseye)"
      VERSION_CODENAME=bullseye
      ID=raspbian
      ID_LIKE=debian
    /proc/device-tree/model: "Raspberry Pi 4 Model B Rev 1.4\0"
    /proc/device-tree/serial-number: "10000000abcdef01\0"
    /proc/cpuinfo: "processor\t: 0\nmodel name\t: ARMv7 Processor rev 3 (v7l)\nFeatures\t: half thumb neon\n\nprocessor\t: 1\n\nHardware\t: BCM2711\n"
  programs:
    dpkg --print-architecture: armhf

Kali:
  files:
    /etc/os-release: |
      PRETTY_NAME="Kali GNU/Linux Rolling"
      NAME="Kali GNU/Linux"
      VERSION_ID="2024.3"
      VERSION_CODENAME=kali-rolling
      ID=kali
      ID_LIKE=debian
  programs:
    dpkg --print-architecture: ppc64el

Astra SE:
  files:
    /etc/os-release: |
      PRETTY_NAME="Astra Linux (Smolensk 1.6)"
      NAME="Astra Linux (Smolensk)"
      ID=astra
      ID_LIKE=debian
      VARIANT_ID=smolensk
      VERSION_ID=1.6
  programs:
    dpkg --print-architecture: ppc64el

Mendel:
  files:
    /etc/os-release: |
      PRETTY_NAME="Mendel GNU/Linux 5 (Eagle)"
      NAME="Mendel GNU/Linux"
      ID=mendel
      ID_LIKE=debian
  programs:
    dpkg --print-architecture: ppc64el

RHEL 7:
  files:
    /etc/os-release: |
      NAME="Red Hat Enterprise Linux Server"
      VERSION="7.9 (Maipo)"
      ID="rhel"
      ID_LIKE="fedora"
      VERSION_ID="7.9"
      PRETTY_NAME="Red Hat Enterprise Linux Server 7.9 (Maipo)"
      CPE_NAME="cpe:/o:redhat:enterprise_linux:7.9:GA:server"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

RHEL 9:
  files:
    /etc/os-release: |
      NAME="Red Hat Enterprise Linux"
      VERSION="9.4 (Plow)"
      ID="rhel"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Red Hat Enterprise Linux 9.4 (Plow)"
      CPE_NAME="cpe:/o:redhat:enterprise_linux:9::baseos"
    /etc/redhat-release: "Red Hat Enterprise Linux release 9.4 (Plow)\n"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

RHEL without os-release:
  files:
    /etc/redhat-release: "Red Hat Enterprise Linux Server release 6.10 (Santiago)\n"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

CentOS 7:
  files:
    /etc/os-release: |
      NAME="CentOS Linux"
      VERSION="7 (Core)"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="7"
      PRETTY_NAME="CentOS Linux 7 (Core)"
    /etc/centos-release: "CentOS Linux release 7.9.2009 (Core)\n"
    /etc/centos-release-upstream: "Derived from Red Hat Enterprise Linux 7.9 (Source)\n"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

CentOS 8:
  files:
    /etc/os-release: |
      NAME="CentOS Linux"
      VERSION="8"
      ID="centos"
      VERSION_ID="8"
      PRETTY_NAME="CentOS Linux 8"
    /etc/centos-release: "CentOS Linux release 8.5.2111\n"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

CentOS Stream 9:
  files:
    /etc/os-release: |
      NAME="CentOS Stream"
      VERSION="9"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="9"
      PRETTY_NAME="CentOS Stream 9"
    /etc/centos-release: "CentOS Stream release 9\n"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Rocky 9:
  files:
    /etc/os-release: |
      NAME="Rocky Linux"
      VERSION="9.4 (Blue Onyx)"
      ID="rocky"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Rocky Linux 9.4 (Blue Onyx)"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Alma 8:
  files:
    /etc/os-release: |
      NAME="AlmaLinux"
      VERSION="8.10 (Cerulean Leopard)"
      ID="almalinux"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="8.10"
      PRETTY_NAME="AlmaLinux 8.10 (Cerulean Leopard)"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Alma Kitten:
  files:
    /etc/os-release: |
      NAME="AlmaLinux Kitten"
      VERSION="10 (Lion Cub)"
      ID="almalinux"
      VERSION_ID="10"
      PRETTY_NAME="AlmaLinux Kitten 10 (Lion Cub)"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Oracle 9:
  files:
    /etc/os-release: |
      NAME="Oracle Linux Server"
      VERSION="9.4"
      ID="ol"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Oracle Linux Server 9.4"
      CPE_NAME="cpe:/o:oracle:linux:9:4:server"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Fedora 40:
  files:
    /etc/os-release: |
      NAME="Fedora Linux"
      VERSION="40 (Server Edition)"
      ID=fedora
      VERSION_ID=40
      VERSION_CODENAME=""
      PRETTY_NAME="Fedora Linux 40 (Server Edition)"
    /etc/fedora-release: "Fedora release 40 (Forty)\n"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Amazon 2:
  files:
    /etc/os-release: |
      NAME="Amazon Linux"
      VERSION="2"
      ID="amzn"
      ID_LIKE="centos rhel fedora"
      VERSION_ID="2"
      PRETTY_NAME="Amazon Linux 2"
      CPE_NAME="cpe:2.3:o:amazon:amazon_linux:2"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Amazon 2023:
  files:
    /etc/os-release: |
      NAME="Amazon Linux"
      VERSION="2023"
      ID="amzn"
      ID_LIKE="fedora"
      VERSION_ID="2023"
      PRETTY_NAME="Amazon Linux 2023.6.20241010"
      CPE_NAME="cpe:2.3:o:amazon:amazon_linux:2023"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Amazon AMI:
  files:
    /etc/os-release: |
      NAME="Amazon Linux AMI"
      VERSION="2018.03"
      ID="amzn"
      VERSION_ID="2018.03"
      PRETTY_NAME="Amazon Linux AMI 2018.03"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Photon 5:
  files:
    /etc/os-release: |
      NAME="VMware Photon OS"
      VERSION="5.0"
      ID=photon
      VERSION_ID=5.0
      PRETTY_NAME="VMware Photon OS/Linux"
    /etc/lsb-release: |
      DISTRIB_ID="VMware Photon OS"
      DISTRIB_RELEASE="5.0"
      DISTRIB_CODENAME=Photon
      DISTRIB_DESCRIPTION="VMware Photon OS 5.0"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

SLES 15:
  files:
    /etc/os-release: |
      NAME="SLES"
      VERSION="15-SP6"
      VERSION_ID="15.6"
      PRETTY_NAME="SUSE Linux Enterprise Server 15 SP6"
      ID="sles"
      ID_LIKE="suse"
      CPE_NAME="cpe:/o:suse:sles:15:sp6"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

SLES 16 for SAP:
  files:
    /etc/os-release: |
      NAME="SLES"
      VERSION="16.0"
      VERSION_ID="16.0"
      PRETTY_NAME="SUSE Linux Enterprise Server 16.0"
      ID="sles"
      CPE_NAME="cpe:/o:suse:sles:16:16.0"
      SUSE_SUPPORT_PRODUCT="SUSE Linux Enterprise Server for SAP applications"
      SUSE_SUPPORT_PRODUCT_VERSION="16.0"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

SUSE Micro:
  files:
    /etc/os-release: |
      NAME="SLES"
      VERSION_ID="16.0"
      PRETTY_NAME="SUSE Linux Enterprise Server 16.0"
      ID="sles"
      CPE_NAME="cpe:/o:suse:sles:16:16.0"
      SUSE_SUPPORT_PRODUCT="SUSE Linux Micro"
      SUSE_SUPPORT_PRODUCT_VERSION="6.2"
      SUSE_PRETTY_NAME="SUSE Linux Micro 6.2"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

openSUSE Leap:
  files:
    /etc/os-release: |
      NAME="openSUSE Leap"
      VERSION="15.6"
      ID="opensuse-leap"
      ID_LIKE="suse opensuse"
      VERSION_ID="15.6"
      PRETTY_NAME="openSUSE Leap 15.6"
      CPE_NAME="cpe:/o:opensuse:leap:15.6"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

openSUSE Tumbleweed:
  files:
    /etc/os-release: |
      NAME="openSUSE Tumbleweed"
      # VERSION="20241001"
      ID="opensuse-tumbleweed"
      VERSION_ID="20241001"
      PRETTY_NAME="openSUSE Tumbleweed"
      CPE_NAME="cpe:2.3:o:opensuse:tumbleweed:20241001:*:*:*:*:*:*:*"
  programs:
    rpm --eval %{_host_cpu}: powerpc64le

Arch:
  files:
    /etc/os-release: |
      NAME="Arch Linux"
      PRETTY_NAME="Arch Linux"
      ID=arch
      BUILD_ID=rolling
    /etc/arch-release: ''

Arch with lsb-release:
  files:
    /etc/os-release: |
      NAME="Arch Linux"
      PRETTY_NAME="Arch Linux"
      ID=arch
      BUILD_ID=rolling
    /etc/lsb-release: |
      DISTRIB_ID="Arch"
      DISTRIB_RELEASE="rolling"
      DISTRIB_DESCRIPTION="Arch Linux"
  programs:
    lsb_release -a: "LSB Version:\tn/a\nDistributor ID:\tArch\nDescription:\tArch Linux\nRelease:\trolling\nCodename:\tn/a\n"

Manjaro:
  files:
    /etc/os-release: |
      NAME="Manjaro Linux"
      PRETTY_NAME="Manjaro Linux"
      ID=manjaro
      ID_LIKE=arch
    /etc/lsb-release: |
      DISTRIB_ID="ManjaroLinux"
      DISTRIB_RELEASE="24.1.0"
      DISTRIB_CODENAME="Xahea"
      DISTRIB_DESCRIPTION="Manjaro Linux"

Alpine:
  files:
    /etc/os-release: |
      NAME="Alpine Linux"
      ID=alpine
      VERSION_ID=3.20.3
      PRETTY_NAME="Alpine Linux v3.20"
    /etc/alpine-release: "3.20.3\n"

Alpine edge:
  files:
    /etc/os-release: |
      NAME="Alpine Linux"
      ID=alpine
      VERSION_ID=3.21.0_alpha20240923
      PRETTY_NAME="Alpine Linux edge"

Gentoo:
  files:
    /etc/os-release: |
      NAME='Gentoo'
      ID='gentoo'
      PRETTY_NAME='Gentoo Linux'
      VERSION_ID='2.15'
    /etc/lsb-release: "DISTRIB_ID=\"Gentoo\"\n"
    /etc/gentoo-release: "Gentoo Base System release 2.15\n"

Gentoo without a version:
  files:
    /etc/os-release: |
      NAME=Gentoo
      ID=gentoo
      PRETTY_NAME="Gentoo/Linux"
    /etc/gentoo-release: "Gentoo Base System release 2.7\n"

NixOS:
  files:
    /etc/os-release: |
      NAME=NixOS
      ID=nixos
      PRETTY_NAME="NixOS 24.05 (Uakari)"
      VERSION_CODENAME=uakari
      VERSION_ID="24.05"

Poky:
  files:
    /etc/os-release: |
      ID=poky
      NAME="Poky"
      VERSION_ID=4.0.1
      PRETTY_NAME="Poky 4.0.1 (kirkstone)"
  programs:
    opkg print-architecture: |
      arch all 1
      arch core2-64 11
      arch x86_64 6

an unknown derivative:
  files:
    /etc/os-release: |
      NAME="Acme \"Anvil\" Linux"
      ID=acme
      ID_LIKE="rhel fedora"
      VERSION_ID=one.2

systemd sees kvm:
  programs:
    systemd-detect-virt: kvm

systemd sees qemu:
  programs:
    systemd-detect-virt: qemu

systemd sees oracle:
  programs:
    systemd-detect-virt: oracle

systemd sees xen:
  programs:
    systemd-detect-virt: xen

systemd sees vmware:
  programs:
    systemd-detect-virt: vmware

systemd sees microsoft:
  programs:
    systemd-detect-virt: microsoft

systemd sees lxc-libvirt:
  programs:
    systemd-detect-virt: lxc-libvirt

systemd sees podman:
  programs:
    systemd-detect-virt: podman

systemd sees docker:
  programs:
    systemd-detect-virt: docker

systemd sees amazon:
  programs:
    systemd-detect-virt: amazon

systemd sees systemd-nspawn:
  programs:
    systemd-detect-virt: systemd-nspawn

systemd sees wsl:
  programs:
    systemd-detect-virt: wsl

virt-what sees redhat and kvm:
  programs:
    virt-what: |-
      redhat
      kvm
    systemd-detect-virt: vmware

virt-what sees hyperv:
  programs:
    virt-what: hyperv
    systemd-detect-virt: vmware

virt-what sees docker and kvm:
  programs:
    virt-what: |-
      docker
      kvm
    systemd-detect-virt: vmware

virt-what sees nutanix_ahv:
  programs:
    virt-what: nutanix_ahv
    systemd-detect-virt: vmware

virt-what sees ibm_power-lpar_shared:
  programs:
    virt-what: ibm_power-lpar_shared
    systemd-detect-virt: vmware

virt-what sees xen and xen-hvm:
  programs:
    virt-what: |-
      xen
      xen-hvm
    systemd-detect-virt: vmware

virt-what sees nothing:
  programs:
    virt-what: ''
    systemd-detect-virt: vmware

dmidecode sees QEMU:
  programs:
    dmidecode: 'Manufacturer: QEMU'

dmidecode sees oVirt:
  programs:
    dmidecode: |-
      Vendor: SeaBIOS
      Manufacturer: oVirt

dmidecode sees Hyper-V:
  programs:
    dmidecode: |-
      Manufacturer: Microsoft Corporation
      Product Name: Virtual Machine

dmidecode sees a Surface:
  programs:
    dmidecode: |-
      Manufacturer: Microsoft Corporation
      Product Name: Surface

dmidecode sees Nutanix:
  programs:
    dmidecode: |-
      Manufacturer: Nutanix
      Product Name: AHV

dmidecode sees Parallels:
  programs:
    dmidecode: 'Manufacturer: Parallels Software International Inc.'

lspci sees virtio:
  files:
    /proc/bus/pci/devices: ''
  programs:
    lspci: '00:03.0 Ethernet controller: Red Hat, Inc. Virtio network device'

EC2 on Nitro:
  files:
    /sys/firmware/dmi/tables/DMI: ''
    /sys/class/dmi/id/sys_vendor: "Amazon EC2\n"
    /sys/class/dmi/id/product_name: "m5.large\n"
  programs:
    systemd-detect-virt: kvm
    dmidecode -t system: |-
      Manufacturer: Amazon EC2
      Product Name: m5.large

EC2 on Nitro without dmidecode:
  files:
    /sys/firmware/dmi/tables/DMI: ''
    /sys/class/dmi/id/sys_vendor: "Amazon EC2\n"
    /sys/class/dmi/id/product_name: "m5.large\n"
  programs:
    systemd-detect-virt: kvm

EC2 on Xen:
  files:
    /sys/firmware/dmi/tables/DMI: ''
    /proc/xen/capabilities: ''
    /sys/class/dmi/id/sys_vendor: "Xen\n"
    /sys/class/dmi/id/product_name: "HVM domU\n"
    /sys/class/dmi/id/product_version: "4.11.amazon\n"
  programs:
    dmidecode -t system: |-
      Manufacturer: Xen
      Product Name: HVM domU
      Version: 4.11.amazon

GCE:
  files:
    /sys/devices/virtual/dmi/id/product_name: "Google Compute Engine\n"
  programs:
    systemd-detect-virt: google

VirtualBox:
  files:
    /sys/devices/virtual/dmi/id/product_name: "VirtualBox\n"
  programs:
    systemd-detect-virt: oracle

QEMU processor:
  files:
    /proc/cpuinfo: |
      processor : 0
      vendor_id : GenuineIntel
      model name : QEMU Virtual CPU version 2.5+
      flags : fpu sse2

Xen control domain:
  files:
    /proc/xen/capabilities: "control_d\n"
    /sys/hypervisor/version/major: "4\n"
    /sys/hypervisor/version/minor: "17\n"
    /sys/hypervisor/version/extra: ".3\n"
    /sys/hypervisor/properties/features: "000028f0\n"

Xen guest:
  files:
    /sys/bus/xen/drivers/xenconsole/bind: ''

Xen support but no Xen:
  files:
    /sys/bus/xen/uevent: ''
  programs:
    dmesg: Booting paravirtualized kernel on bare hardware

OpenVZ node:
  files:
    /proc/vz/version: ''

OpenVZ container:
  files:
    /proc/vz/version: ''
    /proc/self/status: "Name:\tpython\nenvID:\t101\n"

Docker by cgroup:
  files:
    /proc/1/cgroup: "3:cpu:/docker/4f1c\n"

Kubernetes by cgroup:
  files:
    /proc/1/cgroup: "3:cpu:/kubepods/burstable/4f1c\n"

Kubernetes on KVM:
  files:
    /proc/1/cgroup: "3:cpu:/kubepods/burstable/4f1c\n"
  programs:
    systemd-detect-virt: kvm

LXC by environment:
  files:
    /proc/1/environ: "TERM=linux\0container=lxc\0"

chroot:
  files:
    /proc/1/root/etc/hostname: ''

systemd:
  files:
    /run/systemd/system/x: ''
  programs:
    systemctl --version: |
      systemd 255 (255.4-1)
      +PAM -GNUTLS
    localectl: ''

broken systemctl:
  programs:
    systemctl: ''
    localectl: ''

sysvinit:
  files:
    /proc/1/cmdline: "/sbin/init\0splash\0"
    /sbin/init: ELF SysVinit 3.06

busybox init:
  files:
    /proc/1/cmdline: "/sbin/init\0"
    /sbin/init: ELF BusyBox

tini:
  files:
    /proc/1/cmdline: "/bin/tini\0--\0salt-minion\0"
  programs:
    tini: ''

supervisord:
  files:
    /proc/1/cmdline: "python3\0/bin/supervisord\0"
  programs:
    supervisord: ''

runit:
  files:
    /proc/1/cmdline: "runit\0"

a rack server:
  files:
    /sys/class/dmi/id/bios_version: "2.19.1\n"
    /sys/class/dmi/id/bios_vendor: "Dell Inc.\n"
    /sys/class/dmi/id/board_name: "0H28RR\n"
    /sys/class/dmi/id/product_name: "PowerEdge R640\n"
    /sys/class/dmi/id/sys_vendor: "Dell Inc.\n"
    /sys/class/dmi/id/bios_date: "06/04/2023\n"
    /sys/class/dmi/id/product_uuid: "4C4C4544-0042-3010-8051-B4C04F4E3332\n"
    /sys/class/dmi/id/product_serial: " \n"
    /proc/meminfo: |
      MemTotal:       65536999 kB
      MemFree:  1 kB
      SwapTotal:       8388604 kB
    /proc/cmdline: "BOOT_IMAGE=/vmlinuz root=UUID=1f0c ro acpi_osi=\"Windows 2015\" empty=\n"
    /proc/mdstat: |
      Personalities : [raid1]
      md1 : active raid1 sdb2[1] sda2[0]
            1024 blocks [2/2] [UU]
      md0 : active raid1 sdb1[1] sda1[0]
      unused devices: <none>
    /sys/firmware/efi/efivars/SecureBoot-8be4: "\x06\0\0\0\x01"

EFI without secure boot:
  files:
    /sys/firmware/efi/vars/SecureBoot-8be4/data: "\0"

graphics cards:
  files:
    /sys/bus/pci/devices/0/class: "0x030000\n"
  programs:
    lspci -vmm: "Slot:\t00:00.0\nClass:\tHost bridge\nVendor:\tIntel Corporation\nDevice:\t440FX\n\nSlot:\t00:02.0\nClass:\tVGA compatible controller\nVendor:\tCirrus Logic\nDevice:\tGD 5446\n\nSlot:\t3b:00.0\nClass:\t3D controller\nVendor:\tNVIDIA Corporation\nDevice:\tTU104GL [Tesla T4]\n\nSlot:\t3c:00.0\nClass:\tDisplay controller\nVendor:\tAdvanced Micro Devices, Inc. [AMD/ATI]\nDevice:\tArcturus\n"

POWER:
  files:
    /proc/cpuinfo: |
      processor : 0
      cpu : POWER9 (architected), altivec supported
    /proc/device-tree/model: "IBM,9009-22A\0"
    /proc/device-tree/system-id: "IBM,0278\0"

s390x:
  files:
    /proc/cpuinfo: |
      vendor_id : IBM/S390
      # processors : 4
      processor 0: version = FF

a busy resolv.conf:
  files:
    /etc/resolv.conf: |
      # generated
      nameserver 10.0.0.2 # first
      nameserver 10.0.0.2
      NAMESERVER 2001:DB8:0::53
      nameserver fe80::1%eth0
      nameserver bogus
      nameserver
      domain example.com
      search old.example
      search a.example b.example ;c.example
      sortlist 10.1.2.3 130.155.160.0/255.255.240.0 172.16.0.1 224.0.0.1 10.0.0.1/8 2001:db8::/32
      options ndots:2 rotate
      options edns0

systemd-resolved:
  files:
    /etc/resolv.conf: "nameserver 127.0.0.53\n"
    /run/systemd/resolve/resolv.conf: |
      nameserver 10.0.0.2
      search .
