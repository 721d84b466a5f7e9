cat >/usr/lib/os-release <<EOF
NAME="Red Hat Enterprise Linux"
VERSION="9.4 (Plow)"
ID="rhel"
ID_LIKE="fedora"
VERSION_ID="9.4"
PLATFORM_ID="platform:el9"
PRETTY_NAME="Red Hat Enterprise Linux 9.4 (Plow)"
EOF
echo 'Red Hat Enterprise Linux release 9.4 (Plow)' >/etc/redhat-release
ln -s ../bin/update-alternatives /usr/sbin/alternatives

# As on RHEL, sudo does not search /usr/local/bin.
sed -i 's|secure_path=.*|secure_path=/sbin:/bin:/usr/sbin:/usr/bin|' /etc/sudoers
