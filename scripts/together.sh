#!/usr/bin/env bash
# Makes two targets side by side. One that fails early is followed by all of the other's output,
# so the failures are repeated at the end.
set -euo pipefail
log=$(mktemp)
trap 'rm "$log"' EXIT
if ! "$MAKE" --no-print-directory --jobs 2 --output-sync "$@" 2>&1 | tee "$log"; then
    echo "What failed:"
    grep --text --after-context=2 --extended-regexp 'FAILED|fatal: \[|\*\*\* \[' "$log" | cut -c -400 | tail -n 30
    exit 1
fi
