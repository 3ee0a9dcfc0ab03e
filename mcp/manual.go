package mcp

import (
	"io/fs"
	"strings"
	"sync"

	"github.com/fermata/fermata/docs"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/fault"
)

// A topic is a page of the manual.
type topic struct {
	Name    string `json:"topic"`
	Title   string `json:"title"`
	content string
}

var manual = sync.OnceValue(func() (topics []topic) {
	names, _ := fs.Glob(docs.Files, "*.md") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := docs.Files.ReadFile(name)
		t := topic{Name: strings.TrimSuffix(name, ".md"), content: string(content)}
		heading, _, _ := strings.Cut(t.content, "\n")
		t.Title = strings.Trim(heading, "# \r")
		topics = append(topics, t)
	}
	return topics
})

func topicNames() (names []string) {
	for _, t := range manual() {
		names = append(names, t.Name)
	}
	return names
}

// findTopic also takes a name as the pages' own links spell it.
func findTopic(name string) (topic, error) {
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "docs/"), ".md")
	for _, t := range manual() {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
	}
	return topic{}, fault.New(fault.NotFound, "the manual has no topic %.60q%s", name, suggest.Hint(name, topicNames())).
		WithHint("The topics are " + strings.Join(topicNames(), ", ") + ".")
}
