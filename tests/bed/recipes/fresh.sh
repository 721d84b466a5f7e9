# A newcomer's machine: it lacks even python3-venv.
install_packages make python3 sudo
add_users
