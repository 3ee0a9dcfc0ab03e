package command

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/access"
)

const fileKindsHelp = `KIND is storage, for data that rule sets share, or context, for one rule set's
reference data, whose paths read RULESET/PATH.`

func filesCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "files",
		Short:   "List, get, put and delete stored files",
		Long:    "List, get, put and delete stored files.\n\n" + fileKindsHelp,
		Example: "  fermata files put storage rates/2026.json rates.json",
	}, filesList(), filesGet(), filesPut(), filesDelete())
}

func fileRoute(kind string) ([]string, error) {
	if kind = strings.ToLower(kind); kind != string(files.Storage) && kind != string(files.Context) {
		return nil, usagef("KIND is storage or context, not %q", kind)
	}
	return []string{"files", kind}, nil
}

// onFile completes a command whose arguments start with KIND PATH. It hands run the file's route.
func onFile(cmd *cobra.Command, run func(cmd *cobra.Command, api client.Client, route, args []string) error) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\n" + fileKindsHelp
	return remote(cmd, func(cmd *cobra.Command, api client.Client, args []string) error {
		route, err := fileRoute(args[0])
		if err != nil {
			return err
		}
		if err := access.CheckPath(args[1]); err != nil {
			return err
		}
		return run(cmd, api, append(route, strings.Split(args[1], "/")...), args)
	})
}

func filesList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list KIND [PREFIX]",
		Short:   "List files",
		Long:    "List files.\n\n" + fileKindsHelp,
		Example: "  fermata files list storage rates/",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		route, err := fileRoute(args[0])
		if err != nil {
			return err
		}
		query := pageQuery(cmd)
		query["prefix"] = optional(args, 1)
		return call(cmd, api, client.Route(http.MethodGet, route...).Where(query), func(p printer, list files.FilePage) {
			page(p, "files", "PATH,BYTES,TYPE,MODIFIED", list.Files, list.NextCursor, func(file files.FileInfo) []string {
				return []string{file.Path, strconv.FormatInt(file.Size, 10), file.Type, formatTime(file.ModifiedAt)}
			})
		})
	}))
}

func filesGet() *cobra.Command {
	cmd := onFile(&cobra.Command{
		Use:     "get KIND PATH [FILE]",
		Short:   "Copy a stored file to FILE, or to standard output",
		Example: "  fermata files get storage rates/2026.json",
	}, func(cmd *cobra.Command, api client.Client, route, args []string) error {
		content, err := api.Open(cmd.Context(), client.Route(http.MethodGet, route...))
		if err != nil {
			return err
		}
		defer content.Close()
		if target := optional(args, 2); target != "" && target != "-" {
			return download(target, content)
		}
		return output(cmd).content(content)
	})
	cmd.Flag("json").Hidden = true // the content is all that it prints
	return cmd
}

// download leaves the target alone unless all of the content arrives.
func download(target string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return os.WriteFile(target, data, 0o666)
}

// content copies bytes as they are, except to a terminal.
func (p printer) content(r io.Reader) error {
	if !p.terminal {
		_, err := io.Copy(p.w, r)
		return err
	}
	data, err := io.ReadAll(r)
	if err == nil && !utf8.Valid(data) {
		return errors.New("the file is not text; name a FILE to copy it to")
	}
	p.text("", string(data))
	return err
}

func filesPut() *cobra.Command {
	var mediaType string
	cmd := onFile(&cobra.Command{
		Use:     "put KIND PATH FILE",
		Short:   "Store FILE, or standard input for -, at PATH",
		Example: "  fermata files put storage rates/2026.json rates.json",
	}, func(cmd *cobra.Command, api client.Client, route, args []string) error {
		content := cmd.InOrStdin()
		if args[2] != "-" {
			file, err := openUpload(args[2])
			if err != nil {
				return err
			}
			defer file.Close()
			content = file
		}
		request := client.Route(http.MethodPut, route...).With(content)
		request.Header = http.Header{"Content-Type": {cmp.Or(mediaType, mediaTypeOf(args[1]))}}
		return call(cmd, api, request, func(p printer, file files.FileInfo) {
			p.line("Stored %s, %s.", file.Path, count(int(file.Size), "byte"))
		})
	})
	cmd.Flags().StringVar(&mediaType, "type", "", "the `media type` (default: by PATH's extension)")
	return cmd
}

func filesDelete() *cobra.Command {
	return onFile(&cobra.Command{
		Use:     "delete KIND PATH",
		Short:   "Delete a stored file",
		Example: "  fermata files delete storage rates/2026.json",
	}, func(cmd *cobra.Command, api client.Client, route, args []string) error {
		return remove(cmd, api, args[1], route...)
	})
}
