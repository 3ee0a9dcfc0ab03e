package effect

import (
	"crypto/rand"
	"net/mail"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

const (
	maxAddresses = 100
	// addressMarks end an address, or make the text around them mean something else.
	addressMarks = ",;:\r\n<>()\"\\"
)

var separators = strings.NewReplacer(";", ",", "\r", ",", "\n", ",")

// addresses reads an address, a list, or text as people separate it. An address counts once.
func (c Call) addresses(param string) (addresses []*mail.Address, _ error) {
	seen := map[string]bool{}
	for _, parts := range c.itemParts(param) {
		list, err := parseAddresses(param, parts)
		if err != nil {
			return nil, err
		}
		for _, address := range list {
			if key := strings.ToLower(address.Address); !seen[key] {
				seen[key], addresses = true, append(addresses, address)
			}
		}
		if len(addresses) > maxAddresses {
			return nil, invalid("%s holds more than the limit of %d addresses", param, maxAddresses)
		}
	}
	return addresses, nil
}

// parseAddresses lets a hole before "<" hold any name: a plain word stands in for it while the text is read.
func parseAddresses(param string, parts []expr.Part) ([]*mail.Address, error) {
	var names []string
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch {
		case !part.Hole:
		case nextMark(parts[i+1:], "<>@;\r\n") == '<' && isName(parts, i):
			parts[i].Text = rand.Text()
			names = append(names, parts[i].Text, strings.Join(strings.Fields(part.Text), " "))
		default:
			parts[i].Text = strings.TrimSpace(part.Text)
		}
	}
	text, err := confine(param, parts, addressMarks)
	if text = strings.Trim(separators.Replace(text), ", \t"); text == "" {
		return nil, err
	}
	list, err := mail.ParseAddressList(text)
	if err != nil {
		return nil, invalid("%s holds something that is no e-mail address such as name@example.com", param)
	}
	putBack := strings.NewReplacer(names...)
	for _, address := range list {
		address.Name = putBack.Replace(address.Name)
	}
	return list, nil
}

// isName reports whether the hole at i, which a "<" follows, belongs to the same address as that.
func isName(parts []expr.Part, i int) bool {
	quotes := 0
	for _, part := range parts[:i] {
		if !part.Hole {
			quotes += strings.Count(part.Text, `"`)
		}
	}
	return quotes%2 == 1 || nextMark(parts[i+1:], "<,") == '<'
}
