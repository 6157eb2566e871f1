#!/bin/sh
# Installs only what is missing. letterproof itself is in this zip.
set -eu
#needs
#find_python
missing=
find_python >/dev/null || missing=python3
for pair in $tools; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair##*:}"
done
for package in $packages; do
    dpkg -s "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get update
    # Recommended packages hold the C library's headers and the sanitizers' libraries.
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y $missing
fi
for pair in $tools; do
    command -v "${pair%:*}" >/dev/null || { echo "error: ${pair%:*} is not installed" >&2; exit 1; }
done
# Tried first, since on older systems the compiler brings the library and there is no such package.
can_sanitize() {
    echo 'int main(void) { return 0; }' | "$1" -fsanitize=address -xc - -o /dev/null
}
for pair in $sanitizers; do
    can_sanitize "${pair%:*}" 2>/dev/null && continue
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "${pair##*:}"
    can_sanitize "${pair%:*}" || { echo "error: ${pair%:*} has no sanitizer library" >&2; exit 1; }
done
