# A host that Ansible manages over SSH. PUBLIC_KEY logs in to every account.
install_packages ca-certificates openssh-server python3 sudo
add_users
echo "$PUBLIC_KEY" >/etc/ssh/authorized_keys
cat >/etc/ssh/sshd_config.d/bed.conf <<EOF
AuthorizedKeysFile /etc/ssh/authorized_keys
PasswordAuthentication no
# The default exchange takes seconds under emulation.
KexAlgorithms curve25519-sha256
EOF
