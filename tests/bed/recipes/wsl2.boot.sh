mkdir -p /run/WSL
mknod --mode=666 /dev/dxg c 1 3
# Windows provides the driver. This stand-in is a library that loads and does nothing.
install -D /usr/lib/x86_64-linux-gnu/libutil.so.1 /usr/lib/wsl/lib/libcuda.so.1
