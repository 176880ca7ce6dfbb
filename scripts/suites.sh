#!/usr/bin/env bash
# Runs the suites that need more than Go: suites.sh TAG...
# A suite's files carry its build tag, and its tests are named Test<Tag>...
set -euo pipefail
cd "$(dirname "$0")/.."

names=$(IFS='|' && echo "$*")
mapfile -t packages < <(git grep -lE "^//go:build .*($names)" -- '*_test.go' | xargs dirname | sort -u | sed 's|^|./|')
go test -count=1 -vet=off -p 1 -timeout 15m -tags "nomsgpack,${names//|/,}" -run "(?i)^Test($names)" "${packages[@]}"
