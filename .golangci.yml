version: "2"

run:
  build-tags: [browser, keyring, clients, reference, stripemock, packages, reliability]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/finfence/finfence]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gosec, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests and scripts run programs and read files that they chose themselves.
      - path: (_test\.go$|^scripts/|test/)
        linters: [gosec]
  settings:
    errcheck:
      exclude-functions: [github.com/finfence/finfence/server/internal/app/apptest.CallExpectingError] # it asserts, and returns the error for more checks
    gosec:
      excludes: [G104, G115] # errcheck covers the first; the second flags every integer conversion
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Under server/internal, a layer imports only the layers listed after it here. Tests and test support packages may import any layer.
      rules:
        transport:
          files: ["**/server/internal/transport/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: transport may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/transport
            - github.com/finfence/finfence/server/internal/pipeline
            - github.com/finfence/finfence/server/internal/authorization
            - github.com/finfence/finfence/server/internal/commerce
            - github.com/finfence/finfence/server/internal/ingest
            - github.com/finfence/finfence/server/internal/planning
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        pipeline:
          files: ["**/server/internal/pipeline/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: pipeline may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/pipeline
            - github.com/finfence/finfence/server/internal/authorization
            - github.com/finfence/finfence/server/internal/commerce
            - github.com/finfence/finfence/server/internal/ingest
            - github.com/finfence/finfence/server/internal/planning
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        authorization:
          files: ["**/server/internal/authorization/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: authorization may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/authorization
            - github.com/finfence/finfence/server/internal/commerce
            - github.com/finfence/finfence/server/internal/ingest
            - github.com/finfence/finfence/server/internal/planning
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        commerce:
          files: ["**/server/internal/commerce/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: commerce may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/commerce
            - github.com/finfence/finfence/server/internal/ingest
            - github.com/finfence/finfence/server/internal/planning
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        ingest:
          files: ["**/server/internal/ingest/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: ingest may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/ingest
            - github.com/finfence/finfence/server/internal/planning
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        planning:
          files: ["**/server/internal/planning/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: planning may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/planning
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        ledger:
          files: ["**/server/internal/ledger/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: ledger may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/ledger
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        access:
          files: ["**/server/internal/access/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: access may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/access
            - github.com/finfence/finfence/server/internal/platform
        platform:
          files: ["**/server/internal/platform/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence/server/internal, desc: platform may import only itself and lower layers }]
          allow:
            - github.com/finfence/finfence/server/internal/platform
        no-sql-in-transports:
          files: ["**/server/internal/transport/**", "!$test", "!**/*test/**"]
          deny:
            - { pkg: gorm.io, desc: a transport contains no SQL }
            - { pkg: database/sql, desc: a transport contains no SQL }
        no-routing-below-transports:
          files: ["**/server/internal/**", "!**/server/internal/app/**", "!**/server/internal/transport/**", "!$test"]
          deny: [{ pkg: github.com/gin-gonic, desc: only transports route HTTP requests }]
        pure-ingest:
          files: ["**/internal/ingest/dedupe/**", "**/internal/ingest/statement/**", "!$test"]
          deny:
            - { pkg: gorm.io, desc: parsers and the matcher use no storage }
            - { pkg: github.com/finfence/finfence/server/internal/ledger, desc: parsers and the matcher use no storage }
            - { pkg: github.com/finfence/finfence/server/internal/platform/database, desc: parsers and the matcher use no storage }
        shared:
          files: ["**/shared/api/*", "**/shared/money/*", "**/shared/mcptool/*", "**/shared/baseurl/*", "**/shared/throttle/*"]
          list-mode: lax
          deny: [{ pkg: github.com/finfence/finfence, desc: shared imports no other part of the project }]
          allow: [github.com/finfence/finfence/shared]
        connector:
          files: ["**/connector/*.go", "**/connector/cmd/**", "**/connector/internal/**"]
          deny:
            - { pkg: github.com/finfence/finfence/server, desc: the connector imports only shared }
            - { pkg: github.com/finfence/finfence/oauth, desc: the connector imports only shared }
            - { pkg: github.com/finfence/finfence/migrations, desc: the connector imports only shared }
            - { pkg: github.com/gin-gonic, desc: the connector stays small }
            - { pkg: gorm.io, desc: the connector stores no data }
            - { pkg: github.com/ory, desc: the connector enforces nothing }
        oauth:
          files: ["**/oauth/*.go", "!$test"]
          deny:
            - { pkg: github.com/finfence/finfence/server, desc: oauth imports no server package }
