package command

import (
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const (
	environmentHelp = "Each flag also reads FERMATA_<FLAG>: --base-url reads FERMATA_BASE_URL."

	varPrefix    = "FERMATA_VAR_"
	secretPrefix = "FERMATA_SECRET_"
)

func variableOf(flag string) string {
	return "FERMATA_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readEnvironment sets the flags that the command line left out.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		// An env file saved with CRLF leaves a CR on each value.
		value := strings.TrimSpace(os.Getenv(variableOf(flag.Name)))
		if err != nil || flag.Changed || value == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if flag.Value.Type() == "bool" {
			value = normalizeBoolean(value)
		}
		if invalid := flags.Set(flag.Name, value); invalid != nil {
			err = usagef("%s: %w", variableOf(flag.Name), invalid)
		}
	})
	return err
}

func normalizeBoolean(value string) string {
	switch value = strings.ToLower(value); value {
	case "yes", "on":
		return "true"
	case "no", "off":
		return "false"
	}
	return value
}

// environmentUnder returns the variables that start with prefix, by the rest of their names.
func environmentUnder(prefix string) map[string]string {
	values := map[string]string{}
	for _, entry := range os.Environ() {
		if rest, ok := strings.CutPrefix(entry, prefix); ok {
			name, value, _ := strings.Cut(rest, "=")
			values[name] = strings.TrimSuffix(value, "\r")
		}
	}
	return values
}
