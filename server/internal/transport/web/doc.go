// Package web is the dashboard. Subpackage page is the framework, and each other subpackage serves one feature's pages. The tests
// in this package run against the whole server.
package web
