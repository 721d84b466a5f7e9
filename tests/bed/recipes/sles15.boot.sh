mkdir -p /etc/zypp/repos.d
cat >/etc/zypp/repos.d/baseos.repo <<EOF
[baseos]
name=Basesystem \$releasever
baseurl=$MIRROR/baseos
type=rpm-md
autorefresh=1
gpgcheck=1
EOF
