# Stand-ins for the GPU's debug nodes, with the numbers of /dev/null.
mkdir -p /dev/nvgpu/igpu0
for node in /dev/nvhost-{dbg,prof,ctxsw}-gpu /dev/nvgpu/igpu0/{dbg,prof,prof-ctx,prof-dev,ctxsw}; do
    mknod --mode=600 "$node" c 1 3
done
