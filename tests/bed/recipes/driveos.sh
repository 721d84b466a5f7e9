mkdir -p /etc/nvidia
echo 'VERSION_ID="7.0.5.0"' >/etc/driveos-release
echo '7.0.5.0-43328940' >/etc/nvidia/version-ubuntu-rootfs.txt
