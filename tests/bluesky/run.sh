#!/usr/bin/env bash
# Tests the crawler against Bluesky's reference server.
# Usage: run.sh PYTHON [PYTEST ARGUMENTS]. The first run installs about 1 GB into .cache/bluesky.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
repository=$(dirname "$(dirname "$here")")
cache=$repository/.cache/bluesky
export PATH=$cache/tools/bin:$PATH

install_server() {
    cmp -s "$here/package.json" "$cache/installed.json" && return
    local conda
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    if [ -z "$conda" ]; then
        echo "This test needs micromamba, mamba or conda, to install Node.js, PostgreSQL and Redis." >&2
        exit 1
    fi
    rm -rf "$cache"
    mkdir -p "$cache"
    "$conda" create --yes --quiet --prefix "$cache/tools" --channel conda-forge \
        nodejs=22 postgresql redis-server
    cp "$here/package.json" "$cache"
    npm install --prefix "$cache" --ignore-scripts --no-audit --no-fund --loglevel error
    # The one native module is compiled against this Node.js, so that nothing else is downloaded.
    JOBS=max npm_config_build_from_source=true npm_config_nodedir=$cache/tools \
        npm rebuild --prefix "$cache" better-sqlite3
    cp "$here/package.json" "$cache/installed.json"
}

# Where the system allows it, everything runs in a network namespace that has only loopback, so the
# server can reach nothing, nobody else can reach it, and its ports are free.
isolate() {
    local unshare=(unshare --net)
    [ "$(id -u)" = 0 ] || unshare+=(--user --map-current-user --keep-caps)
    if "${unshare[@]}" true 2>/dev/null; then
        MIDMOD_ISOLATED=1 exec "${unshare[@]}" bash "$0" "$@"
    fi
}

raise_loopback() {
    "$python" -c 'import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))'
}

# PostgreSQL refuses to run as root.
postgres_user=()
[ "$(id -u)" != 0 ] || postgres_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
as_postgres() { (cd "$scratch" && ${postgres_user[@]+"${postgres_user[@]}"} "$@"); }

start() {
    chmod 711 "$scratch"
    mkdir "$scratch/postgres"
    [ "$(id -u)" != 0 ] || chown 65534 "$scratch/postgres"
    as_postgres initdb --pgdata postgres --username test --auth trust --encoding UTF8 --no-sync
    as_postgres pg_ctl start --wait --pgdata postgres --log postgres/log \
        --options "-F -h 127.0.0.1 -p 25432 -c unix_socket_directories="
    redis-server --bind 127.0.0.1 --port 26379 --save "" --dir "$scratch" &
    cp "$here/server.mjs" "$scratch"
    ln -s "$cache/node_modules" "$scratch"
    TMPDIR=$scratch NODE_ENV=development REDIS_HOST=127.0.0.1:26379 \
        DB_POSTGRES_URL=postgresql://test@127.0.0.1:25432/postgres \
        node "$scratch/server.mjs" "$scratch/addresses.json" &
    until [ -s "$scratch/addresses.json" ]; do
        kill -0 $!
        ((++waited < 300))
        sleep 1
    done
}

stop() {
    set +e
    [ -s "$scratch/addresses.json" ] || tail -n 40 "$scratch/log" >&3
    for job in $(jobs -p); do kill "$job"; done
    wait
    as_postgres pg_ctl stop --pgdata postgres --mode immediate
    rm -rf "$scratch"
} >/dev/null 2>&1

python=$("${1:?Usage: run.sh PYTHON [PYTEST ARGUMENTS]}" -c 'import sys; print(sys.executable)')
if [ -n "${MIDMOD_ISOLATED:-}" ]; then
    raise_loopback
else
    install_server
    isolate "$@"
fi
shift

scratch=$(mktemp -d)
waited=0
exec 3>&2
trap stop EXIT
echo "Starting Bluesky's reference server."
start >"$scratch/log" 2>&1
cd "$repository"
MIDMOD_BLUESKY_ADDRESSES=$scratch/addresses.json "$python" -m pytest -m bluesky tests/bluesky "$@"
