# Pure Go: no C compiler is needed, and the programs are static.
export CGO_ENABLED = 0
# gin's MessagePack support, which nothing uses, is a tenth of the server.
export GOFLAGS += -trimpath -tags=nomsgpack

PREFIX ?= /usr/local
PROGRAMS = ./server/cmd/finfence ./connector/cmd/finfence-mcp
# go run builds the linter on first use, so it needs no installation.
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.PHONY: build demo test test-reference race race-short lint generate brands bench simulate install dist dist-local

build:
	go build -o bin/ $(PROGRAMS)

demo: build
	@bin/finfence demo

test:
	go test ./...

# The suites that read public files from outside the repository. docs/contributing.md lists their sources.
REFERENCE ?= $(abspath ../shared)
test-reference:
	FF_TEST_STATEMENTS="$(REFERENCE)/statements" FF_TEST_CASES="$(REFERENCE)/cases" FF_TEST_DESCRIPTORS="$(REFERENCE)/descriptors" FF_TEST_UCP="$(REFERENCE)/ucp" scripts/suites.sh reference

# The race detector needs a C compiler. CI runs race-short, on packages that need no database driver: those take minutes to compile.
race:
	CGO_ENABLED=1 go test -race -timeout 1h ./...

race-short:
	CGO_ENABLED=1 go test -race -vet=off $(addprefix ./server/internal/platform/,jobs limit safehttp tempfile)

lint: | scripts/node_modules
	go vet ./...
	$(GOLANGCI_LINT) run
	scripts/node_modules/.bin/tsc -p server/internal/transport/web/page
	cd scripts && node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext --target esnext \
		--types node outside/*.js packaging/npm/launcher.cjs

# Rewrites the tool snapshots and docs/tools.md from the catalog.
generate:
	go test ./shared/mcptool -update

# Rewrites the categorizer's brand, city and time zone tables from the latest releases of their npm sources.
brands:
	rm -rf scripts/brands/node_modules
	npm install --prefix scripts/brands --no-package-lock --ignore-scripts
	node scripts/brands/generate.js server/internal/ingest/categorize/generated

bench: | scripts/node_modules
	npm install --prefix scripts/bench/peer --no-package-lock
	go test -run '^$$' -bench . -benchtime 1x -timeout 1h ./scripts/bench

simulate:
	FF_TEST_SCHEDULES=100000 go test -count=1 -timeout 0 -v -run TestSimulation ./server/internal/commerce/purchase

install:
	go build -ldflags '-s -w' -o "$(DESTDIR)$(PREFIX)/bin/" $(PROGRAMS)

dist: | scripts/node_modules
	scripts/packaging/dist.sh all

dist-local:
	scripts/packaging/dist.sh local

scripts/node_modules: scripts/package-lock.json
	npm ci --prefix scripts
	touch $@
