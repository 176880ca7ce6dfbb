// Package planning groups the packages that derive figures from a ledger: budgets, goals, recurring payments, net worth and
// reports. It contains only the tests that span several of them.
package planning
