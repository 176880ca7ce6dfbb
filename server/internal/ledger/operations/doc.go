// Package operations implements the API operations on categories and transactions. The pipeline and the dashboard both call them.
package operations
