# A client of its own LDAP server, through SSSD with enumeration off. directory.py starts both.
install_packages slapd sssd-ldap libnss-sss bindfs
cat >/etc/ldap/slapd.conf <<EOF
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
suffix dc=lab
directory /var/lib/ldap
EOF
rm -rf /var/lib/ldap/*
install -m 600 /dev/stdin /etc/sssd/sssd.conf <<EOF
[sssd]
services = nss
domains = lab
[nss]
memcache_timeout = 0
entry_negative_timeout = 0
[domain/lab]
id_provider = ldap
auth_provider = none
ldap_search_base = dc=lab
ldap_id_use_start_tls = false
enumerate = false
case_sensitive = false
entry_cache_timeout = 1
EOF
