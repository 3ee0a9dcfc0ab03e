package command

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
)

func formCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "form",
		Aliases: []string{"forms"},
		Short:   "List, read and answer the forms that runs wait on",
		Example: `  fermata form submit "$LINK" decision=approve`,
	}, formList(), formShow(), formSubmit(), formExtend(), formRevoke(), formReassign())
}

var pastedToken = regexp.MustCompile(`([a-z2-7]{56})[^a-z2-7?#]*([?#].*)?$`)

// formToken returns the part of a link that routes take. A run's id stands for its open form.
func formToken(cmd *cobra.Command, api client.Client, link string) (string, error) {
	if uuid.Validate(link) == nil {
		run, err := awaitEnd(cmd.Context(), api, link, 0)
		if err != nil {
			return "", err
		}
		if run.Form == nil && run.Stuck != "" {
			return "", fmt.Errorf("the run is stuck: %s", run.Stuck)
		}
		if run.Form == nil || run.Form.URL == "" {
			return "", fmt.Errorf("the run is %s, and has no open form that you may see", run.Status)
		}
		link = run.Form.URL
	}
	if _, err := forms.ParseLink(link); err != nil {
		return "", err
	}
	return pastedToken.FindStringSubmatch(link)[1], nil
}

// onForm completes a command whose first argument is a link. It hands run the link's token.
func onForm(cmd *cobra.Command, run func(cmd *cobra.Command, api client.Client, token string, rest []string) error) *cobra.Command {
	cmd.Long = strings.TrimSpace(cmd.Short + ". LINK is the form's URL, its last part, or its run's id.\n\n" + cmd.Long)
	return remote(cmd, func(cmd *cobra.Command, api client.Client, args []string) error {
		token, err := formToken(cmd, api, args[0])
		if err != nil {
			return err
		}
		return run(cmd, api, token, args[1:])
	})
}

func formList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List open forms, soonest deadline first",
		Example: "  fermata form list",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "forms").Where(pageQuery(cmd)), func(p printer, list runs.FormPage) {
			page(p, "open forms", "RULE SET,TITLE,EXPIRES,LINK", list.Forms, list.NextCursor, func(form runs.OpenForm) []string {
				return []string{form.Ruleset, form.Title, deadline(form.FormSummary), form.URL}
			})
		})
	}))
}

func formShow() *cobra.Command {
	return onForm(&cobra.Command{
		Use:     "show LINK",
		Short:   "Show a form and its fields",
		Example: `  fermata form show "$LINK"`,
	}, func(cmd *cobra.Command, api client.Client, token string, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "forms", token), printer.form)
	})
}

func formSubmit() *cobra.Command {
	cmd := onForm(&cobra.Command{
		Use:     "submit LINK [key=value]...",
		Short:   "Answer a form",
		Long:    "A field that is left out keeps its prefill.\n" + valuesHelp,
		Example: `  fermata form submit "$LINK" decision=approve amount=750`,
	}, func(cmd *cobra.Command, api client.Client, token string, pairs []string) error {
		values, err := valueSource{
			fields: func() (forms.Fields, error) {
				form, err := client.Call[runs.Form](cmd.Context(), api, client.Route(http.MethodGet, "forms", token))
				return forms.ParseDescribed(form.Described), err
			},
			store: uploader(cmd, api, token),
		}.read(cmd, pairs)
		if err != nil {
			return err
		}
		return advance(cmd, api, client.Route(http.MethodPost, "forms", token).With(runs.Submission{Values: values}))
	})
	addInputFlag(cmd)
	return cmd
}

func formExtend() *cobra.Command {
	return onForm(&cobra.Command{
		Use:     "extend LINK DURATION|DATE",
		Short:   "Move a form's deadline, by a duration or to a date",
		Example: `  fermata form extend "$LINK" 2d`,
	}, func(cmd *cobra.Command, api client.Client, token string, rest []string) error {
		request := client.Route(http.MethodPost, "forms", token, "extend").With(map[string]string{"until": rest[0]})
		return call(cmd, api, request, printer.openForm)
	})
}

func formRevoke() *cobra.Command {
	return onForm(&cobra.Command{
		Use:     "revoke LINK",
		Short:   "Replace a form's link with a new one",
		Example: `  fermata form revoke "$LINK"`,
	}, func(cmd *cobra.Command, api client.Client, token string, _ []string) error {
		return call(cmd, api, client.Route(http.MethodPost, "forms", token, "revoke"), printer.openForm)
	})
}

func formReassign() *cobra.Command {
	return onForm(&cobra.Command{
		Use:     "reassign LINK ASSIGNEE...",
		Short:   "Replace who must answer a form",
		Long:    "Each ASSIGNEE is an e-mail address, or role:NAME. The answers so far stand.",
		Example: `  fermata form reassign "$LINK" kim@example.com role:legal`,
	}, func(cmd *cobra.Command, api client.Client, token string, assignees []string) error {
		request := client.Route(http.MethodPost, "forms", token, "reassign").With(map[string][]string{"assignees": assignees})
		return call(cmd, api, request, func(p printer, form runs.ReassignedForm) {
			p.openForm(form.OpenForm)
			if !form.Notified {
				p.line("Nobody was told: send them the link.")
			}
		})
	})
}
