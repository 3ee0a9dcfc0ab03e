package command

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/surface/bridge"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/mcp"
)

// A stdioServer speaks MCP until its input ends.
type stdioServer func(ctx context.Context, in io.Reader, out io.Writer) error

func mcpCommand(own ownActions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on standard input and output",
		Long: `Serve MCP to a client that starts it as a command. It bridges to a running server,
with the connection token in FERMATA_TOKEN or --token.

With --root it needs no server: it serves the read-only authoring tools on the rule
sets in that folder, uses no network and reads nothing outside it.`,
		Example: "  fermata mcp --root examples --list-tools",
		Args:    argsPerUse,
		RunE:    own.serveStdio,
	}
	addRemoteFlags(cmd)
	cmd.Flag("token").Usage = "a connection `token`"
	cmd.Flags().String("group", "", "narrow the token to the group with this `name`")
	cmd.Flags().String("root", "", "serve the authoring tools on this `folder`, without a server")
	cmd.Flags().Bool("list-tools", false, "print the tools that a client would get, and exit")
	addJSONFlag(cmd)
	cmd.AddCommand(
		mcpSwitch("enable", true, "Turn a server's MCP endpoint on, also after a restart", "MCP is on."),
		mcpSwitch("disable", false, "Turn a server's MCP endpoint off", "MCP is off, unless the server was started with --mcp."),
	)
	return cmd
}

func (own ownActions) serveStdio(cmd *cobra.Command, _ []string) error {
	serve, err := own.chooseStdioServer(cmd)
	if err != nil {
		return err
	}
	if flagText(cmd, "list-tools") != "true" {
		return serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	tools, err := listTools(cmd.Context(), serve)
	if err != nil {
		return err
	}
	return show(cmd, map[string]any{"tools": tools}, func(p printer, _ map[string]any) {
		page(p, "tools", "NAME,TITLE", tools, "", func(tool *sdk.Tool) []string { return []string{tool.Name, tool.Title} })
	})
}

func (own ownActions) chooseStdioServer(cmd *cobra.Command) (stdioServer, error) {
	if dir := flagText(cmd, "root"); dir != "" {
		return func(ctx context.Context, in io.Reader, out io.Writer) error {
			root, err := os.OpenRoot(dir)
			if err != nil {
				return err
			}
			defer root.Close()
			return mcp.ServeFolder(ctx, root, own.allSpecs(), version(), in, out)
		}, nil
	}
	token := strings.TrimSpace(flagText(cmd, "token"))
	if token == "" {
		return nil, usagef(`give a connection token from "fermata token create" in FERMATA_TOKEN or --token, or a folder in --root`)
	}
	info, err := locate(cmd)
	address := info.URL + "/mcp"
	if group := flagText(cmd, "group"); group != "" {
		address += "/group/" + url.PathEscape(group)
	}
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		return bridge.Run(ctx, address, token, in, out)
	}, err
}

// listTools asks as a client does, so the answer cannot differ from what one gets.
func listTools(ctx context.Context, serve stdioServer) ([]*sdk.Tool, error) {
	near, far := net.Pipe()
	served := make(chan error, 1)
	go func() {
		defer far.Close()
		served <- serve(ctx, far, far)
	}()
	var list *sdk.ListToolsResult
	asker := sdk.NewClient(&sdk.Implementation{Name: "fermata", Version: version()}, nil)
	session, err := asker.Connect(ctx, &sdk.IOTransport{Reader: near, Writer: near}, nil)
	if err == nil {
		list, err = session.ListTools(ctx, nil)
	}
	_ = near.Close() // which ends both sides
	cause := <-served
	switch {
	case err == nil:
		return list.Tools, nil
	case cause != nil:
		return nil, cause
	}
	return nil, err
}

func mcpSwitch(use string, on bool, short, done string) *cobra.Command {
	return remote(&cobra.Command{Use: use, Short: short, Example: "  fermata mcp " + use},
		func(cmd *cobra.Command, api client.Client, _ []string) error {
			request := client.Route(http.MethodPut, "settings", "mcp").With(map[string]bool{"enabled": on})
			return call(cmd, api, request, func(p printer, _ map[string]bool) { p.line("%s", done) })
		})
}
