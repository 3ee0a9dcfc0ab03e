package effect

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/fermata/fermata/internal/core/expr"
)

const userAgent = "Fermata"

var headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

func buildRequest(ctx context.Context, call Call) (*http.Request, error) {
	target, err := buildURL(call.parts("url"))
	if err != nil {
		return nil, err
	}
	if query := pairs(call.Params["query"]).Encode(); query != "" {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+query, "&")
	}
	if err := checkOneBody(func(name string) bool { return call.Params[name] != nil }); err != nil {
		return nil, err
	}
	body, mediaType, err := requestBody(call)
	if err != nil {
		return nil, err
	}
	method, header := http.MethodGet, http.Header{"User-Agent": {userAgent}, "Idempotency-Key": {call.IdempotencyKey}}
	if mediaType != "" {
		method = http.MethodPost
		header.Set("Content-Type", mediaType)
	}
	if err := setHeaders(header, pairs(call.Params["headers"])); err != nil {
		return nil, err
	}
	if strings.Contains(target.Path, "/hooks/") { // a server has many names, so the path tells its webhooks
		header.Set(HopsHeader, strconv.Itoa(call.Hops))
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(call.text("method"), method), target.String(), strings.NewReader(body))
	if err != nil {
		return nil, errNotURL
	}
	request.Header, request.Host = header, header.Get("Host")
	return request, nil
}

func checkOneBody(given func(name string) bool) error {
	var names []string
	for _, name := range []string{"json", "form", "body"} {
		if given(name) {
			names = append(names, name)
		}
	}
	if len(names) > 1 {
		return invalid("a request has one body, but this has %s", strings.Join(names, " and "))
	}
	return nil
}

// requestBody gives no media type if there is no body.
func requestBody(call Call) (body, mediaType string, _ error) {
	switch {
	case call.Params["json"] != nil:
		data, err := json.Marshal(call.Params["json"])
		return string(data), "application/json", err
	case call.Params["form"] != nil:
		return pairs(call.Params["form"]).Encode(), "application/x-www-form-urlencoded", nil
	case call.Params["body"] != nil:
		return call.text("body"), "text/plain; charset=utf-8", nil
	}
	return "", "", nil
}

// pairs turns a map into names and texts. A list repeats its name, and null is left out.
func pairs(v any) url.Values {
	members, _ := v.(map[string]any)
	values := url.Values{}
	for name, member := range members {
		for _, item := range oneOrMany(member) {
			if item != nil {
				values.Add(name, expr.Text(item))
			}
		}
	}
	return values
}

// setHeaders lets the author's headers replace the usual ones.
func setHeaders(header http.Header, given url.Values) error {
	for name, values := range given {
		if !headerName.MatchString(name) {
			return invalid("%.60q is not the name of a header", name)
		}
		header.Del(name)
		for _, value := range values {
			value = strings.TrimSpace(value)
			if strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
				return invalid("the value of the header %s holds a line break or another control character", name)
			}
			header.Add(name, value)
		}
	}
	return nil
}
