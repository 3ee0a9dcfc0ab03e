package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/fault"
)

// The page's own inputs. Fields ignore names that start with an underscore.
const (
	NonceInput  = "_submission" // random, and the same until the form is answered
	AddInput    = "_add"        // the name of a list to lengthen
	RemoveInput = "_remove"     // the name of a row or an upload to take out
	UnseenInput = "_unseen"     // the name of each field that the page did not show
	ChosenInput = "_chosen"     // the answer button that was pressed before the page came back
	KeptPrefix  = "_kept."      // before a file field's name: the receipt of an earlier upload
)

const (
	maxInputs = 10_000 // as for url.ParseQuery
	// MaxUploadPost bounds a post with all its files; the engine bounds each of them.
	MaxUploadPost = 4*host.MaxFileBytes + host.MaxRequestBytes
)

// A Post is what a page sent. An uploaded file stands in it as its receipt, in JSON.
type Post struct {
	Inputs url.Values
	// SubmissionID covers the page's nonce and what was typed, so only a repeat of the same answer
	// has the same one. It is empty without a nonce.
	SubmissionID string
	// UploadFailure's Fields are by input name.
	UploadFailure *fault.Error
}

// EditsRows reports whether the button pressed adds or removes something, and so does not answer.
func (p *Post) EditsRows() bool { return p.Inputs.Has(AddInput) || p.Inputs.Has(RemoveInput) }

// ReadPost reads a urlencoded or multipart body. Each file is first offered to takeFile, if there
// is one; a file that it does not take is read as text.
func ReadPost(w http.ResponseWriter, r *http.Request, takeFile func(*multipart.Part) bool) (*Post, error) {
	var inputs url.Values
	var err error
	switch mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case "multipart/form-data":
		inputs, err = readParts(multipart.NewReader(http.MaxBytesReader(w, r.Body, MaxUploadPost), params["boundary"]), takeFile)
	case "application/x-www-form-urlencoded", "":
		var body []byte
		if body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, host.MaxRequestBytes)); err == nil {
			inputs, err = url.ParseQuery(string(body))
		}
	default:
		return nil, fault.New(fault.Malformed, "this address takes a form, as application/x-www-form-urlencoded or multipart/form-data")
	}
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fault.New(fault.TooLarge, "the answer is over the limit of %s; go back and send less", ByteSize(limit.Limit))
	}
	if err != nil {
		return nil, fault.New(fault.Malformed, "the answer could not be read (%v); go back and send it again", err)
	}
	if err := admitInputs(r.Context(), inputs); err != nil {
		return nil, err
	}
	p := &Post{Inputs: inputs}
	if inputs.Get(NonceInput) != "" {
		sum := sha256.Sum256([]byte(inputs.Encode()))
		p.SubmissionID = hex.EncodeToString(sum[:16])
	}
	return p, nil
}

// admitInputs pays for them as for JSON, which any of them may be read as.
func admitInputs(ctx context.Context, inputs url.Values) error {
	for _, texts := range inputs {
		for _, text := range texts {
			if err := admission.Decode(ctx, []byte(text)); err != nil {
				return err
			}
		}
	}
	return nil
}

// readParts gives the name of a file that was taken in place of its content.
func readParts(parts *multipart.Reader, takeFile func(*multipart.Part) bool) (url.Values, error) {
	inputs, room := url.Values{}, int64(host.MaxRequestBytes)
	for range maxInputs {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			return inputs, nil
		}
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		if part.FileName() != "" && takeFile != nil && takeFile(part) {
			text.WriteString(part.FileName())
		} else if _, err = io.Copy(&text, io.LimitReader(part, room+1)); err != nil {
			return nil, err
		}
		if room -= int64(len(part.FormName()) + text.Len()); room < 0 {
			return nil, &http.MaxBytesError{Limit: host.MaxRequestBytes}
		}
		inputs.Add(cmp.Or(part.FormName(), "(unnamed)"), text.String())
	}
	return nil, errors.New("too many inputs")
}

// CommaList splits at commas alone, so that a name with a space in it does not become two. It is never nil.
func CommaList(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
