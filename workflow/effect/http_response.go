package effect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
)

const (
	maxResponseBytes = 256 << 10
	maxRetryAfter    = 24 * time.Hour
)

// askAgainElsewhere are the redirects by which a host says that it has not acted.
var askAgainElsewhere = []int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}

// readingMethods change nothing.
var readingMethods = []string{http.MethodGet, http.MethodHead, http.MethodOptions}

// exchange sends a request, and gives the value that into receives.
func exchange(client *http.Client, request *http.Request, call Call) (any, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	host, status := response.Request.URL.Host, response.StatusCode
	switch {
	case status >= http.StatusBadRequest:
		return nil, statusError(response, call.Attempt)
	case slices.Contains(askAgainElsewhere, status):
		return nil, permanent("redirect_refused", "%s redirects with %d, and does not say where to", host, status)
	case status >= http.StatusMultipleChoices && !slices.Contains(readingMethods, response.Request.Method):
		return nil, statusError(response, call.Attempt) // nothing says that the host has acted
	case call.ResultUnused: // the status says that it took effect, whatever becomes of the body
		_, _ = io.Copy(io.Discard, response.Body)
		return nil, nil
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxResponseBytes:
		tooLarge := permanent("response_too_large", "%s took the request and answered %d, but with more than the %d KiB that into can hold",
			host, status, maxResponseBytes>>10)
		tooLarge.Status = status
		return nil, tooLarge
	}
	headers := make(map[string]any, len(response.Header))
	for name, values := range response.Header {
		headers[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
	}
	return map[string]any{"status": json.Number(strconv.Itoa(status)), "headers": headers, "body": parseBody(response.Header, data)}, nil
}

func statusError(response *http.Response, attempt int) *Error {
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes)) // the status is the failure
	status, retryAfter := response.StatusCode, response.Header.Get("Retry-After")
	transient := status >= http.StatusInternalServerError || retryAfter != "" ||
		status == http.StatusRequestTimeout || status == http.StatusTooEarly || status == http.StatusTooManyRequests ||
		status == http.StatusConflict && attempt > 1 // the host is still at work on an earlier attempt with this key
	return &Error{
		Code:       "http_status",
		Message:    strings.TrimSpace(fmt.Sprintf("%s answered %d %s", response.Request.URL.Host, status, http.StatusText(status))),
		Status:     status,
		Body:       parseBody(response.Header, data),
		Permanent:  !transient,
		RetryAfter: parseRetryAfter(retryAfter, time.Now()),
	}
}

// parseBody gives JSON as a value and anything else as text. Many servers label
// JSON wrongly, so an object or an array needs no label.
func parseBody(header http.Header, data []byte) any {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if v, err := expr.ParseJSON(data); err == nil {
		mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
		if strings.HasSuffix(mediaType, "json") || bytes.ContainsAny(bytes.TrimSpace(data)[:1], "{[") {
			return v
		}
	}
	return strings.ToValidUTF8(string(data), "\uFFFD")
}

// parseRetryAfter reads seconds or a date. Anything else is no delay.
func parseRetryAfter(text string, now time.Time) time.Duration {
	seconds, _ := strconv.ParseFloat(text, 64)
	if date, err := http.ParseTime(text); err == nil {
		seconds = date.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}
