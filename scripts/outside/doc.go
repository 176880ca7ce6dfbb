// Package outside tests the built programs with third-party software.
// Each suite is behind a build tag, and fails when what it needs is missing:
//
//	clients   MCP clients and the conformance suite (npm ci --prefix scripts, Node.js 26), curl
//	keyring   dbus-daemon and gnome-keyring-daemon
//	packages  the same Node.js and packages, and make, git, tar, unzip, systemd-analyze and docker-compose
//
// The clients and packages suites read bank files from the directory in FF_TEST_STATEMENTS.
package outside
