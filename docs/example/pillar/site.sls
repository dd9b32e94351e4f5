site:
  port: 8080
  workers: {{ grains.num_cpus }}
