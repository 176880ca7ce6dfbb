#!/usr/bin/env bash
# Runs a temporary PostgreSQL server on loopback, for tests: postgres.sh start|restart|stop DIRECTORY.
# start prints the URL to use as FF_TEST_DATABASE_URL.
set -euo pipefail
action=$1
directory=$2

# Debian does not put the server's programs on the PATH.
for programs in /usr/lib/postgresql/*/bin; do PATH=$programs:$PATH; done

# PostgreSQL refuses to run as root.
run_as_owner() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}
run_pg_ctl() { run_as_owner "$(command -v pg_ctl)" -D "$directory/data" -l "$directory/log" -s -w "$@" >/dev/null; }

case $action in
  start)
    mkdir -p "$directory"
    if [ "$(id -u)" = 0 ]; then chown postgres "$directory"; fi
    run_as_owner "$(command -v initdb)" -D "$directory/data" -U postgres -A trust -E UTF8 --no-sync >/dev/null
    # These ports are below the ephemeral range.
    for port in $(shuf -i 20000-29999 -n 5); do
      if run_pg_ctl -o "-p $port -k '$directory' -c listen_addresses=127.0.0.1 -c max_connections=300" start; then
        echo "postgres://postgres@127.0.0.1:$port/postgres"
        exit
      fi
    done
    cat "$directory/log" >&2
    exit 1
    ;;
  restart) run_pg_ctl -m fast restart ;;
  stop) if [ -f "$directory/data/postmaster.pid" ]; then run_pg_ctl -m immediate stop; fi ;;
esac
