// Package reliability puts the built server through crashes, outages and load,
// on loopback. Its tests carry the build tag reliability. They need Linux, root
// (to mount a small disk), nginx and PostgreSQL's programs, and fail without them.
//
// docs/contributing.md has the settings that lengthen them.
package reliability
