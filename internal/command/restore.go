package command

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/upkeep"
)

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Unpack a backup into a new data folder, and verify it",
		Long: `Unpack a backup into a missing or empty data folder, and verify it.

A backup does not know which links were used since, which tokens revoked or which users removed.
So all of them are held until you release them; see "fermata held". With --invalidate the tokens
are revoked instead, and "fermata form list" gives the forms' new links.`,
		Example: "  fermata restore fermata.tar.gz --data restored",
	}
	invalidate := cmd.Flags().Bool("invalidate", false, "revoke every token, and end every link and sign-in")
	return onFolder(cmd, func(dir string, progress host.Progress, args []string) (r upkeep.Restoration, _ bool, _ error) {
		backup, err := os.Open(args[0])
		if err != nil {
			return r, false, err
		}
		defer backup.Close()
		if r, err = upkeep.Restore(cmd.Context(), dir, backup,
			upkeep.RestoreOptions{Invalidate: *invalidate, Progress: progress}); err != nil {
			return r, false, fmt.Errorf("%s was not restored: %w", args[0], err)
		}
		return r, len(r.DamagedFiles) == 0, nil
	}, func(p printer, r upkeep.Restoration) { p.restoration(r, flagText(cmd, "data")) })
}

func (p printer) restoration(r upkeep.Restoration, dir string) {
	const shown = 20
	p.line("Restored the backup of %s.", formatTime(r.BackedUpAt))
	p.verification(r.Verification)
	if r.Invalidated {
		p.line(`Invalidated %s and %s. Once the server runs, "fermata form list" gives the new links.`,
			count(len(r.Links), "link"), count(len(r.Tokens), "token"))
		p.line("If the server is given --key, change that too: it keeps alive the sessions of people with no account.")
		r.Tokens = nil
	} else if !r.HadKey {
		p.line("The backup holds no key: the links work only if the server is given the same --key.")
	}
	held := len(r.Users) + len(r.Tokens) + len(r.Links)
	if held == 0 {
		p.line("There is no user, token or link to hold.")
		return
	}
	p.line("Holding %s, %s and %s, which may have been removed, revoked or used since:",
		count(len(r.Users), "user"), count(len(r.Tokens), "token"), count(len(r.Links), "link"))
	var rows [][]string
	for _, user := range r.Users[:min(len(r.Users), shown)] {
		rows = append(rows, []string{"  user", user.Email, strings.Join(user.Roles, ", ")})
	}
	for _, token := range r.Tokens[:min(len(r.Tokens), shown)] {
		rows = append(rows, []string{"  token", token.ID, token.Name})
	}
	for _, link := range r.Links[:min(len(r.Links), shown)] {
		rows = append(rows, []string{"  run", link.RunID, link.Ruleset})
	}
	if p.table(rows); held > len(rows) {
		p.line(`  and %d more, which "fermata held list" gives`, held-len(rows))
	}
	p.line("Start the server. Remove, revoke or cancel what should not come back, then release the rest:")
	p.line("  fermata held release --all --data %s", shellWord(dir))
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

// shellWord quotes text so that a POSIX shell reads it as one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
