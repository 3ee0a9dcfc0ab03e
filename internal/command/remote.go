package command

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/fault"
)

const defaultData = ".fermata"

// flagText returns a flag's value as it was typed.
func flagText(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

func addRemoteFlags(cmd *cobra.Command) {
	cmd.Flags().String("data", defaultData, "the data `folder` of a server on this machine")
	cmd.Flags().String("server", "", "the `URL` of a server, in place of --data; needs --token")
	cmd.Flags().String("token", "", "an admin or connection `token` (default: the admin token in --data)")
}

// remote completes a command that calls a running server.
func remote(cmd *cobra.Command, run func(cmd *cobra.Command, api client.Client, args []string) error) *cobra.Command {
	addRemoteFlags(cmd)
	addJSONFlag(cmd)
	cmd.Args = argsPerUse
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		api, err := connect(cmd)
		if err != nil {
			return err
		}
		return run(cmd, api, args)
	}
	return cmd
}

// locate finds the server that the flags name. Of one given by --server it knows only the address.
func locate(cmd *cobra.Command) (server.Info, error) {
	if address := strings.TrimRight(flagText(cmd, "server"), "/"); address != "" {
		if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
			return server.Info{}, usagef("--server must read like https://example.com or http://127.0.0.1:8420")
		}
		return server.Info{URL: address, BaseURL: address}, nil
	}
	info, err := server.ReadInfo(flagText(cmd, "data"))
	if errors.Is(err, fs.ErrNotExist) {
		return info, fault.New(fault.Unavailable, "no server is running on the data folder %s", flagText(cmd, "data")).
			WithHint(`Start one with "fermata serve", or name one with --data, or with --server and --token.`)
	}
	return info, err
}

func connect(cmd *cobra.Command) (client.Client, error) {
	info, err := locate(cmd)
	if err != nil {
		return client.Client{}, err
	}
	token := cmp.Or(strings.TrimSpace(flagText(cmd, "token")), info.AdminToken)
	if token == "" {
		return client.Client{}, usagef("--server needs --token, or FERMATA_TOKEN")
	}
	return client.Client{URL: info.URL, Token: token}, nil
}

// call sends one request and shows its answer.
func call[T any](cmd *cobra.Command, api client.Client, request client.Request, forPeople func(printer, T)) error {
	answer, err := client.Call[T](cmd.Context(), api, request)
	if err != nil {
		return err
	}
	return show(cmd, answer, forPeople)
}

// remove sends a DELETE and says that name is gone.
func remove(cmd *cobra.Command, api client.Client, name string, path ...string) error {
	body, err := api.Open(cmd.Context(), client.Route(http.MethodDelete, path...))
	if err != nil {
		return err
	}
	defer body.Close()
	return show(cmd, map[string]string{"deleted": name}, func(p printer, _ map[string]string) { p.line("Deleted %s.", name) })
}

// paged adds the flags of a command that lists one page.
func paged(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Int("limit", 50, "the most to list, up to 1000")
	cmd.Flags().String("cursor", "", "go on from the `cursor` that an earlier page ended with")
	return cmd
}

// pageQuery returns the paging flags, and the others named, as a query.
func pageQuery(cmd *cobra.Command, others ...string) map[string]string {
	query := map[string]string{}
	for _, name := range append(others, "limit", "cursor") {
		query[name] = flagText(cmd, name)
	}
	return query
}

// page prints the items under their headings, or says that there are none.
func page[T any](p printer, noun, headings string, items []T, nextCursor string, row func(T) []string) {
	rows := [][]string{strings.Split(headings, ",")}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	if len(items) > 0 {
		p.table(rows)
	} else if nextCursor == "" {
		p.line("No %s.", noun)
	}
	if nextCursor != "" {
		p.line("There may be more: add --cursor %s", strconv.Quote(nextCursor))
	}
}
