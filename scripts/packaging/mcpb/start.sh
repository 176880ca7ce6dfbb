#!/bin/sh
# Starts the connector for this machine. The manifest runs this through sh, because
# a host may unpack the bundle without execute permissions.
set -eu
system=$(uname -s | tr '[:upper:]' '[:lower:]')
case $(uname -m) in
arm64 | aarch64) processor=arm64 ;;
*) processor=amd64 ;;
esac
program=$(dirname "$0")/finfence-mcp-$system-$processor
[ -x "$program" ] || chmod u+x "$program"
exec "$program" "$@"
