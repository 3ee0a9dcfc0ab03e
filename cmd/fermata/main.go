// Command fermata is a workflow engine for work that must stop and ask.
package main

import (
	"os"

	"github.com/fermata/fermata/cmd/cli"
)

func main() { os.Exit(cli.Run(cli.Options{})) }
