# A one-node Slurm cluster with Open MPI, MPICH, Podman and Docker.
# First, an image for them to run: Debian with Python, and nothing that nsys needs.
tar --create --file /opt/plain.tar --directory / bin etc lib lib64 tmp usr
install_packages iproute2 libdw1 mount munge slurmctld slurmd slurm-client openmpi-bin mpich \
    podman crun- runc uidmap golang-github-containers-common docker.io
cat >/etc/slurm/slurm.conf <<EOF
ClusterName=lab
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=/var/spool
SlurmdSpoolDir=/var/spool/slurmd
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=lab Nodes=localhost Default=YES State=UP
EOF
update-alternatives --set mpirun /usr/bin/mpirun.openmpi
mkdir -p /etc/docker
echo '{"bridge": "none", "iptables": false, "ip-forward": false, "storage-driver": "vfs"}' >/etc/docker/daemon.json
printf '[storage]\ndriver = "vfs"\n' >/etc/containers/storage.conf
usermod --append --groups docker ann
