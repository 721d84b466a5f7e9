mkdir -p /etc/yum.repos.d
cat >/etc/yum.repos.d/baseos.repo <<EOF
[baseos]
name=BaseOS \$releasever
baseurl=$MIRROR/baseos
gpgcheck=1
gpgkey=file:///etc/pki/rpm-gpg/distribution
EOF
