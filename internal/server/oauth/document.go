package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	maxDocumentURLBytes = 512
	documentTimeout     = 5 * time.Second
)

// fetch reads a client ID metadata document.
func (rd *Reader) fetch(ctx context.Context, id string) (registration, error) {
	var document struct {
		registration
		ID      string   `json:"client_id"`
		Method  string   `json:"token_endpoint_auth_method"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil || !isDocumentURL(id, request.URL) {
		return registration{}, fmt.Errorf(
			"its URL must have a path and at most %d bytes, and no user, fragment or dot segment",
			maxDocumentURLBytes,
		)
	}
	request.Header.Set("Accept", "application/json")
	response, err := rd.documents.Do(request)
	if err != nil {
		return registration{}, errors.Unwrap(err) // without the method and URL in front
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return registration{}, fmt.Errorf("it answers with status %d, not 200", response.StatusCode)
	}
	switch err := readJSON(http.MaxBytesReader(nil, response.Body, maxBodyBytes), &document); {
	case err != nil:
		return registration{}, fmt.Errorf("it must be a JSON object of at most %d bytes, sent within %v", maxBodyBytes, documentTimeout)
	case document.ID != id:
		return registration{}, errors.New("its client_id is not its own URL")
	case document.Method != "" && document.Method != "none" && !slices.Contains(document.Methods, "none"):
		return registration{}, errors.New("its token_endpoint_auth_method must be none")
	}
	document.clean()
	return document.registration, document.checkRedirects()
}

func isDocumentURL(id string, u *url.URL) bool {
	return len(id) <= maxDocumentURLBytes && isPlain(id) && !strings.Contains(id, "#") && u.User == nil &&
		len(u.Path) > 1 && path.Clean(u.Path) == strings.TrimSuffix(u.Path, "/")
}
