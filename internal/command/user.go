package command

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/surface/client"
)

func userCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "user",
		Aliases: []string{"users"},
		Short:   "Add, list and remove the people who sign in",
		Example: "  fermata user add kim@example.com --role finance",
	}, userAdd(), userList(), userRemove())
}

func userAdd() *cobra.Command {
	var roles []string
	var passwordOnStdin bool
	cmd := remote(&cobra.Command{
		Use:   "add EMAIL",
		Short: "Add a user, or change one",
		Long: `Add a user, or change one. Without --password-stdin it prints a link at which they choose a password.

--role replaces the user's roles, and --role "" takes them all away. The role admin manages the server.`,
		Example: "  fermata user add kim@example.com --role finance",
	}, func(cmd *cobra.Command, api client.Client, args []string) (err error) {
		var request identity.UserRequest
		if cmd.Flags().Changed("role") {
			request.Roles = append([]string{}, roles...)
		}
		if passwordOnStdin {
			if request.Password, err = readPassword(cmd.InOrStdin()); err != nil {
				return err
			}
		}
		return call(cmd, api, client.Route(http.MethodPut, "users", args[0]).With(request), func(p printer, user identity.SavedUser) {
			p.line("Saved %s (roles: %s).", user.Email, roleList(user.User))
			if user.Held {
				p.line("The account is on hold since a restore. To let it work: fermata held release %s", shellWord(user.Email))
			}
			if user.PasswordURL != "" {
				p.line("They can choose a password at this link, once, within 3 days:")
				p.line("%s", user.PasswordURL)
			}
		})
	})
	cmd.Flags().StringSliceVar(&roles, "role", nil, "give the role with this `name`; repeatable")
	cmd.Flags().BoolVar(&passwordOnStdin, "password-stdin", false, "read the password from standard input")
	return cmd
}

// readPassword drops what an editor or echo puts around the text.
func readPassword(stdin io.Reader) (string, error) {
	const farTooLong = 4 << 10
	data, err := io.ReadAll(io.LimitReader(stdin, farTooLong))
	password := strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), "\r\n")
	if err == nil && (password == "" || strings.ContainsAny(password, "\r\n\x00")) {
		return "", usagef("--password-stdin needs the password on standard input, as one line of UTF-8")
	}
	return password, err
}

func roleList(user identity.User) string { return cmp.Or(strings.Join(user.Roles, ", "), "none") }

func userList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List users",
		Example: "  fermata user list",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "users").Where(pageQuery(cmd)), func(p printer, list identity.UserPage) {
			page(p, "users", "EMAIL,ROLES,PASSWORD,ADDED", list.Users, list.NextCursor, func(user identity.User) []string {
				password := "not set"
				if user.HasPassword {
					password = "set"
				}
				if user.Held {
					user.Email += " (held)"
				}
				return []string{user.Email, roleList(user), password, formatTime(user.CreatedAt)}
			})
		})
	}))
}

func userRemove() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "remove EMAIL",
		Short:   "Remove a user, and end their sessions",
		Example: "  fermata user remove kim@example.com",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return remove(cmd, api, args[0], "users", args[0])
	})
}

func addSignInFlags(cmd *cobra.Command, signIn *server.SignIn) {
	flags := cmd.Flags()
	flags.StringVar(&signIn.OIDC.Issuer, "oidc-issuer", "", "let people sign in through the OpenID Connect provider at this `URL`")
	flags.StringVar(&signIn.OIDC.ClientID, "oidc-client-id", "", "this server's client `id` at that provider")
	flags.StringVar(&signIn.OIDC.ClientSecret, "oidc-client-secret", "", "this server's client `secret` at that provider")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if stdout, ok := cmd.OutOrStdout().(*os.File); ok && term.IsTerminal(int(stdout.Fd())) {
			signIn.Terminal = stdout
		}
		if err := signIn.Check(); err != nil {
			return usagef("%w", err)
		}
		return nil
	}
}
