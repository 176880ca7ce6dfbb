package pipeline_test

import (
	"fmt"
	"net/url"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

// statementLog counts a server's SQL statements by text, ignoring numbers and list lengths.
type statementLog struct {
	mutex sync.Mutex
	runs  map[string]int
}

var statementValues = regexp.MustCompile(`([$-]?\d+|\?)(, ?([$-]?\d+|\?))*`)

func logStatements(t *testing.T, server *apptest.Server) *statementLog {
	log := &statementLog{runs: map[string]int{}}
	note := func(tx *gorm.DB) {
		log.mutex.Lock()
		defer log.mutex.Unlock()
		log.runs[statementValues.ReplaceAllString(tx.Statement.SQL.String(), "?")]++
	}
	kinds := server.DB.Query(t.Context()).Callback()
	for _, register := range []func(string, func(*gorm.DB)) error{
		kinds.Query().Register, kinds.Row().Register, kinds.Raw().Register, kinds.Create().Register, kinds.Update().Register, kinds.Delete().Register,
	} {
		require.NoError(t, register("count", note))
	}
	return log
}

// record returns the number of executions of each SQL statement during call.
func (l *statementLog) record(call func()) map[string]int {
	take := func() (runs map[string]int) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		runs, l.runs = l.runs, map[string]int{}
		return runs
	}
	take()
	call()
	return take()
}

// With many rows of every kind, a per-row query appears as a statement that one call repeats.
func TestQueries_NoStatementRunsPerRow(t *testing.T) {
	const many, batch = 8, 100
	server := apptest.Start(t)
	server.Clock.Set(noon)
	user := server.NewDemoUser()
	log := logStatements(t, server)
	client := user.NewKeyClient(withHighLimits)
	check := func(name string, limit int, call func()) {
		statements := log.record(call)
		assert.NotEmpty(t, statements, name)
		for statement, runs := range statements {
			assert.Less(t, runs, limit, "%s: %s", name, statement)
		}
	}
	for range many {
		for _, op := range api.Catalog() {
			require.Nil(t, client.Send(op, buildSampleArguments(t, op, user, client)).Err, op.Name)
		}
		user.NewKeyClient()
	}

	for _, op := range api.Catalog() {
		arguments := buildSampleArguments(t, op, user, client)
		check(op.Name, many, func() { require.Nil(t, client.Send(op, arguments).Err, op.Name) })
	}
	visitor := user.SignIn()
	for _, path := range crawlPaths(visitor) {
		check(path, many, func() { visitor.Get(path).OK() })
	}

	var items []args
	form := url.Values{"assign": {user.GetCategory("pets").ID}, "teach": {"on"}}
	statement := "Date,Description,Amount\n"
	for i, row := range apptest.Call(client, api.ListTransactions, args{"page_size": batch}).Data {
		items = append(items, args{"transaction_id": row.ID, "category_id": user.GetCategory("coffee").ID})
		form.Add("id", row.ID)
		statement += fmt.Sprintf("%s,Shop %d,-%d.25\n", row.Date, i, i)
	}
	check("many categories", many, func() { apptest.Call(client, api.CategorizeTransactions, args{"items": items}) })
	check("many rules", many, func() { assert.Contains(t, visitor.Post("/transactions/categorize", form).OK().Body, "A rule will") })
	for _, name := range []string{"many new rows", "many repeated rows"} {
		check(name, batch/4, func() { apptest.Call(client, api.ImportStatement, args{"content": statement, "account": "Spare"}) })
	}
}
