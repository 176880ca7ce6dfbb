package handlers

import (
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/shared/api"
)

// bindReview binds set_transfer and the review operations. The connection's scopes decide which kinds of item it sees.
func bindReview(e *pipeline.Executor, reviews *review.Service) {
	pipeline.Bind(e, api.SetTransfer, transfer.SetTransfer).OnReplay(transfer.FilterReplayedResult)
	pipeline.BindCall(e, api.ListReviewItems, func(call *pipeline.Call, in api.ListReviewItemsInput) (api.Page[api.ReviewItem], error) {
		return reviews.ListPage(call.View, call.Connection.Policy.Scopes, in)
	})
	pipeline.BindCall(e, api.ResolveReviewItem, func(call *pipeline.Call, in api.ResolveReviewItemInput) (api.Result[api.ResolvedReviewItem], error) {
		result := api.Result[api.ResolvedReviewItem]{Data: api.ResolvedReviewItem{ID: in.ID, Resolution: in.Resolution}}
		return result, reviews.Resolve(call.View, call.Connection.Policy.Scopes, in.ID, in.Resolution)
	})
}
