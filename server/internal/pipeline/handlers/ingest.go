package handlers

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/shared/api"
)

// bindIngest binds the statement import and bank link operations.
func bindIngest(e *pipeline.Executor, imports *importer.Importer) {
	pipeline.Bind(e, api.ListConnections, banksync.ListConnections)
	pipeline.Bind(e, api.GetSyncStatus, banksync.GetSyncStatus)
	pipeline.BindCall(e, api.ImportStatement, func(call *pipeline.Call, in api.ImportStatementInput) (out api.Result[api.Import], err error) {
		data, err := decodeStatement(in)
		if err != nil {
			return out, err
		}
		report, err := imports.Import(call.Ctx, importer.Request{
			Viewer: call.Viewer, ID: call.AttemptID, FileName: in.FileName, Data: data, DryRun: in.DryRun,
			Options: importer.Options{
				Account: in.Account, Type: ledger.AccountType(in.Type), Currency: in.Currency, Balance: in.Balance, AsOf: in.AsOf,
				OpeningBalance: in.OpeningBalance, ClosingBalance: in.ClosingBalance,
				ParseOptions: statement.ParseOptions{
					DateOrder: statement.DateOrder(in.DateOrder), Sign: statement.Sign(in.Sign), DecimalMark: statement.DecimalMark(in.DecimalMark),
					SkipLines: in.SkipLines,
				},
			},
		})
		if ambiguity, ok := errors.AsType[*statement.AmbiguityError](err); ok {
			formatArgument := func(option, value string) string { return fmt.Sprintf("%s=%q", option, value) }
			invalid := api.Invalid(ambiguity.Option, "%s Use a new idempotency key.", importer.FormatQuestion(ambiguity, formatArgument))
			if ambiguity.Line > 0 {
				invalid = invalid.With("line", ambiguity.Line)
			}
			return out, invalid
		}
		out.Data = report.Import
		return out, err
	})
}

func decodeStatement(in api.ImportStatementInput) ([]byte, error) {
	if (in.Content == "") == (in.ContentBase64 == "") {
		return nil, api.Invalid("content", "Give the file as either content or content_base64.")
	}
	data := []byte(in.Content)
	if in.ContentBase64 != "" {
		var err error
		if data, err = base64.StdEncoding.DecodeString(in.ContentBase64); err != nil {
			return nil, api.Invalid("content_base64", "content_base64 is not standard Base64 with padding.")
		}
	}
	if len(data) > api.MaxStatementBytes {
		return nil, api.Errorf(api.CodeTooLarge, "A statement sent through the API can be at most %d MiB. The dashboard takes larger ones.", api.MaxStatementBytes>>20)
	}
	return data, nil
}
