#!/bin/sh
# Installs only what is missing. letterproof itself is in this zip.
set -eu
#find_python
packages=
find_python >/dev/null || packages=python3
for pair in gcc:gcc g++:g++ make:make JAVA; do
    command -v "${pair%:*}" >/dev/null || packages="$packages ${pair#*:}"
done
if [ -n "$packages" ]; then
    apt-get update
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends libc6-dev $packages
fi
