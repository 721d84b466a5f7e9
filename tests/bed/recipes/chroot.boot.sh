# Runs outside the tree, in namespaces of its own, until its input closes.
tree=$1 port=$2 mirror_name=$3
cd "$tree"

# Read-only, so that nothing inside can change the builder's kernel.
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys

mount -t tmpfs -o mode=755 tmpfs dev
cp --archive /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev/
mkdir dev/pts
mkdir --mode=1777 dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx

mount -t tmpfs -o mode=755 tmpfs run
mkdir run/sshd
mkdir --mode=1777 run/lock

# The VM rewrites both when it boots.
cat /etc/resolv.conf >etc/resolv.conf
echo "127.0.0.1 localhost $HOSTNAME $mirror_name" >etc/hosts
chmod 644 etc/resolv.conf etc/hosts

chroot . /usr/sbin/sshd -o "ListenAddress=127.0.0.1:$port"
read -r || true
