install_packages /mnt/*.deb
