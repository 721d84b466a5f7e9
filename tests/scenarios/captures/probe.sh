#!/bin/bash
# A program that prints what it sees, leaves some files, and ends with status 7. It outlasts a window of 1 s.
sleep 2
for descriptor in 0 1 2; do [ ! -t $descriptor ] || echo "probe: $descriptor is a terminal"; done
for descriptor in /proc/$$/fd/*; do
    # nsys's library opens sockets and files of its own in each process.
    target=$(readlink "$descriptor" | tr -d 0-9)
    case $target in '' | socket:* | anon_inode:* | */nvidia/*) continue ;; esac
    echo "probe: descriptor ${descriptor##*/} $target"
done
{
    echo "umask $(umask)"
    echo "folder $(pwd) holds: $(ls -A | xargs)"
    printf 'argument %q\n' "$@"
    grep -E '^(SigBlk|Seccomp|Cap|NoNewPrivs)' /proc/self/status
    # The C library keeps signals 32 and 33 for itself.
    printf 'ignored signals %x\n' $((0x$(grep SigIgn /proc/self/status | cut -f2) & ~0x180000000))
    cat /proc/self/limits
    while IFS= read -r -d '' variable; do printf 'variable %q\n' "$variable"; done </proc/$$/environ | sort
    if (: </dev/tty) 2>/dev/null; then
        read -r _ _ _ _ group _ _ foreground _ </proc/$$/stat
        echo "controlling terminal of $(stty size </dev/tty), in the foreground: $((group == foreground))"
    fi
    if [ -t 0 ]; then stty -a; else echo "input $(cat 2>&1)"; fi
    mkdir -p checkpoints && echo weights >checkpoints/model.pt && stat -c '%A %n' checkpoints checkpoints/*
} | sed -u 's/^/probe: /' # line by line, so that nothing on standard error lands inside a line
echo "probe: on standard error" >&2
[ ! -f /proc/$$/fd/3 ] || echo "probe: on descriptor 3" >&3
exit 7
