aliases.file: /etc/aliases
ca.cert_base_path: /etc/pki
docker.compare_container_networks:
  automatic: [IPAddress, Gateway, GlobalIPv6Address, IPv6Gateway]
  static: [Aliases, Links, IPAMConfig]
docker.exec_driver: docker-exec
hosts.file: /etc/hosts
ldap.anonymous: true
ldap.attrs: null
ldap.binddn: ''
ldap.bindpw: ''
ldap.no_verify: false
ldap.port: '389'
ldap.scope: 2
ldap.server: localhost
ldap.tls: false
ldap.uri: ''
mongo.db: salt
mongo.password: ''
mongo.port: 27017
mongo.user: ''
poudriere.config: /usr/local/etc/poudriere.conf
poudriere.config_dir: /usr/local/etc/poudriere.d
redis.db: '0'
redis.host: salt
redis.port: 6379
solr.backup_path: null
solr.baseurl: /solr
solr.cores: []
solr.dih.import_options: {clean: false, commit: true, optimize: true, verbose: false}
solr.host: localhost
solr.init_script: /etc/rc.d/solr
solr.num_backups: 1
solr.port: '8983'
solr.request_timeout: null
solr.type: master
test.foo: unconfigured
virt: {images: /srv/salt-images, tunnel: false}
