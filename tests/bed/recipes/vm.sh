# What a container lacks to boot by itself.
install_packages dbus kmod libpam-systemd linux-image-cloud-amd64 procps systemd-sysv udev zstd
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab

# The fixed addresses of qemu's user-mode network, whose gateway is the builder's loopback.
cat >/etc/systemd/network/wired.network <<EOF
[Match]
Type=ether

[Network]
Address=10.0.2.15/24
Gateway=10.0.2.2
EOF
cat >/etc/tmpfiles.d/bed.conf <<EOF
f+ /etc/resolv.conf - - - - nameserver 10.0.2.3\n
f+ /etc/hosts - - - - 127.0.0.1 localhost vm\n10.0.2.2 $MIRROR_NAME\n
EOF
systemctl enable systemd-networkd

# Timers would take apt's lock, or change files between two snapshots.
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer fstrim.timer
