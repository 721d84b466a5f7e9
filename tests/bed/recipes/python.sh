# Makes the Python in /mnt the host's only one.
apt-get purge --yes --autoremove 'python3*' 'libpython3*'
cp --archive /mnt "$PREFIX"
ln -s "$PREFIX/bin/python$VERSION" "/usr/bin/python$VERSION"
ln -s "python$VERSION" /usr/bin/python3
