mkdir -p /run/WSL
# Windows provides the driver. This stand-in is a library that loads and does nothing, and no GPU.
install -D /usr/lib/x86_64-linux-gnu/libutil.so.1 /usr/lib/wsl/lib/libcuda.so.1
