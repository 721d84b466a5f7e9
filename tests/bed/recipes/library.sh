# Functions that every recipe can call.

export DEBIAN_FRONTEND=noninteractive

# Leaves no package lists behind, as on a host that has never run `apt update`.
install_packages() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    apt-get update
    apt-get install --yes --no-install-recommends "$@"
    apt-get clean
    find /var/lib/apt/lists -type f -delete
}

add_users() {
    groupadd lab
    useradd --create-home --shell /bin/bash --password '*' --no-user-group --groups sudo admin
    useradd --create-home --shell /bin/bash --password '*' --groups lab ann
    useradd --create-home --shell /bin/bash --password '*' bob
    echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
    chmod 0440 /etc/sudoers.d/admin
}

pose_as_ubuntu() {
    local release=$1 codename=$2
    cat >/usr/lib/os-release <<EOF
PRETTY_NAME="Ubuntu $release LTS"
NAME="Ubuntu"
VERSION_ID="$release"
VERSION="$release LTS"
VERSION_CODENAME=$codename
ID=ubuntu
ID_LIKE=debian
UBUNTU_CODENAME=$codename
EOF
    cat >/etc/lsb-release <<EOF
DISTRIB_ID=Ubuntu
DISTRIB_RELEASE=$release
DISTRIB_CODENAME=$codename
DISTRIB_DESCRIPTION="Ubuntu $release LTS"
EOF
}

