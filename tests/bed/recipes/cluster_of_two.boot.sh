# As cluster.boot.sh, with a second node. It shares the homes and /srv, and has its own name and temporary folders.
ip address add 127.0.0.2/8 dev lo
echo '127.0.0.1 node1 node2' >>/etc/hosts
sed -i '/^NodeName/d; /^PartitionName/d; /^SlurmdSpoolDir/d' /etc/slurm/slurm.conf
cat >>/etc/slurm/slurm.conf <<EOF
SlurmdSpoolDir=/var/spool/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
NodeName=node1 NodeAddr=127.0.0.1 CPUs=2
NodeName=node2 NodeAddr=127.0.0.1 Port=6819 CPUs=2
PartitionName=lab Nodes=node1,node2 Default=YES State=UP
EOF
install -d -o munge /run/munge
runuser -u munge munged
slurmctld
slurmd -N node1
unshare --uts --mount sh -ec '
    hostname node2
    for folder in /tmp /var/tmp /dev/shm; do mount -t tmpfs -o mode=1777 none $folder; done
    slurmd -N node2'
dockerd >/var/log/dockerd.log 2>&1 &
