package oauth

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/ory/fosite"
	"gorm.io/gorm"
)

// VerifyAccessToken returns the id of the connection that accessToken references, or "" if it is not an
// unexpired access token for resource. The caller must check the connection's status.
func (s *Server) VerifyAccessToken(ctx context.Context, accessToken string, resource Resource) (connectionID string, err error) {
	err = s.store.query(ctx).Raw(`
		SELECT g.connection_id FROM oauth_tokens t JOIN oauth_grants g ON g.id = t.grant_id
		WHERE t.hash = ? AND t.kind = ? AND t.expires_at > ? AND g.resource = ?`,
		hashSecret(accessToken), string(fosite.AccessToken), s.config.DB.Now(), string(resource)).Scan(&connectionID).Error
	return connectionID, err
}

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	response, err := s.exchangeToken(r)
	if err != nil {
		writeError(w, r, err)
		return
	}
	s.provider.WriteAccessResponse(r.Context(), w, nil, response)
}

// exchangeToken exchanges the authorization code or refresh token in r for new tokens.
func (s *Server) exchangeToken(r *http.Request) (fosite.AccessResponder, error) {
	if err := requireField(r, "grant_type"); err != nil {
		return nil, err
	}
	if !slices.Contains(grantTypes, r.PostForm.Get("grant_type")) {
		return nil, newBadRequestError("unsupported_grant_type", "The grant_type must be authorization_code or refresh_token.")
	}
	request, err := s.provider.NewAccessRequest(r.Context(), r, &session{})
	if err != nil {
		return nil, err
	}
	tokenGrant := request.GetSession().(*session).grant
	if resource, err := s.parseResource(r.PostForm["resource"], tokenGrant.Resource); err != nil {
		return nil, err
	} else if resource != tokenGrant.Resource {
		return nil, newBadRequestError("invalid_target", "This authorization is for "+s.issuer+string(tokenGrant.Resource)+".")
	}
	scopes, err := s.config.ConnectionScopes(r.Context(), tokenGrant.ConnectionID)
	if err != nil {
		return nil, err
	} else if len(scopes) == 0 {
		return nil, errInvalidGrant
	}

	// Use one transaction, so that a failure cannot consume a token without issuing a new one.
	var response fosite.AccessResponder
	err = s.store.withTransaction(r.Context(), func(ctx context.Context, tx *gorm.DB) error {
		if err := s.renewGrant(tx, tokenGrant); err != nil {
			return err
		}
		if err := s.countAttempt(ctx, "grant "+tokenGrant.ID, exchangesPerWindow, errTooManyTokens); err != nil {
			return err
		}
		response, err = s.provider.NewAccessResponse(ctx, request)
		return err
	})
	if errors.Is(err, fosite.ErrInvalidatedAuthorizeCode) || errors.Is(err, fosite.ErrNotFound) {
		return nil, errInvalidGrant // a concurrent request used the code or revoked the grant
	} else if err != nil {
		return nil, err
	}
	response.SetTokenType("Bearer") // some clients copy it into the Authorization header unchanged
	response.SetScopes(scopes.Strings())
	return response, nil
}

// renewGrant extends the expiry of g and its client. Updating the grant first also locks its row, which
// serializes an exchange and a revocation on different replicas.
func (s *Server) renewGrant(tx *gorm.DB, g grant) error {
	now := s.config.DB.Now()
	result := tx.Model(&g).Update("expires_at", now.Add(refreshLifetime))
	if result.Error != nil {
		return result.Error
	} else if result.RowsAffected == 0 {
		return errInvalidGrant
	}
	return tx.Model(&client{ID: g.ClientID}).Update("expires_at", now.Add(usedClientLifetime)).Error
}

// serveRevoke revokes the entire grant of an access or refresh token (RFC 7009). It does not use fosite's
// response writer, which responds with 200 after a database failure.
func (s *Server) serveRevoke(w http.ResponseWriter, r *http.Request) {
	err := requireField(r, "token")
	if err == nil {
		err = s.provider.NewRevocationRequest(r.Context(), r)
	}
	if err != nil {
		writeError(w, r, err)
		return
	}
	writeJSON(w, http.StatusOK, struct{}{})
}

func requireField(r *http.Request, name string) error {
	if r.PostFormValue(name) == "" {
		return newBadRequestError("invalid_request", "Send "+name+" in a form-encoded body of at most 16 KiB.")
	}
	return nil
}
