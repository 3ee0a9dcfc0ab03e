package main

import clients "github.com/fermata/fermata/internal/surface/connect"

func (p printer) setUp(e clients.Endpoint) {
	for _, s := range e.Snippets() {
		p.line("")
		p.line("%s:", s.Client)
		p.text("  ", s.Text)
	}
}
