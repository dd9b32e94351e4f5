Asia/Kolkata:
  timezone.system

C.utf8:
  locale.system

net.ipv4.ip_default_ttl:
  sysctl.present:
    - value: 77
