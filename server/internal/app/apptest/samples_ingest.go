package apptest

import (
	"github.com/finfence/finfence/shared/api"
)

func init() {
	Samples[api.ImportStatement.Operation] = func(u *User, c *Client) Args {
		// A dry run, because a repeated import would report duplicates.
		return Args{
			"content": "Date,Description,Amount\n" + string(u.Today()) + ",Corner shop,-4.20\n",
			"account": findCheckingAccountID(c), "dry_run": true,
		}
	}
	Samples[api.ListConnections.Operation] = newFixedSample(nil)
	Samples[api.GetSyncStatus.Operation] = newFixedSample(nil)
}
