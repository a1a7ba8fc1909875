#!/bin/sh
# Runs these tests with only loopback. Needs HOSTS_DIR (see install.sh), HANDOFF_BIN, and PYTHON with pytest and both SDKs.
set -eu
cd "$(dirname "$0")"
if [ "$(id -u)" = 0 ]; then flags=-n; else flags=-rn; fi
exec unshare $flags sh -c 'ip link set lo up && exec "$@"' sh "$PYTHON" -B -m pytest -q -p no:cacheprovider "$@"
