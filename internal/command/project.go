package command

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
)

func projectCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "project",
		Aliases: []string{"projects"},
		Short:   "Track the findings of scans as issues",
		Example: "  fermata project create shop --framework pci-dss\n  fermata scan . --project shop",
	}, projectCreate(), projectList(), projectShow(), projectIssues(), projectIgnore(), projectDelete())
}

func projectCreate() *cobra.Command {
	var settings projects.ProjectSettings
	cmd := remote(&cobra.Command{
		Use:     "create NAME",
		Short:   "Create a project",
		Example: "  fermata project create shop --framework pci-dss --accept-by role:security",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		settings.Name = args[0]
		return call(cmd, api, client.Route(http.MethodPost, "projects").With(settings), printer.project)
	})
	cmd.Flags().StringSliceVar(&settings.Frameworks, "framework", nil,
		"only the rules of the framework with this `name`: "+strings.Join(scan.Frameworks, ", ")+"; repeatable")
	cmd.Flags().StringSliceVar(&settings.AcceptBy, "accept-by", nil,
		"an `address` or role:NAME that may accept risks; repeatable (default: role:admin)")
	return cmd
}

func projectList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List projects",
		Example: "  fermata project list",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "projects").Where(pageQuery(cmd)), func(p printer, list projects.ProjectPage) {
			page(p, "projects", "NAME,FRAMEWORKS,OPEN,IGNORED,RESOLVED,LAST SCAN", list.Projects,
				list.NextCursor, func(pr projects.Project) []string {
					return []string{
						pr.Name, frameworksOf(pr), strconv.Itoa(pr.Open), strconv.Itoa(pr.Ignored), strconv.Itoa(pr.Resolved), lastScan(pr),
					}
				})
		})
	}))
}

func projectShow() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "show NAME",
		Short:   "Show a project's settings and counts",
		Example: "  fermata project show shop",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "projects", args[0]), printer.project)
	})
}

func projectIssues() *cobra.Command {
	cmd := paged(remote(&cobra.Command{
		Use:     "issues NAME",
		Short:   "List a project's issues, the gravest first",
		Example: "  fermata project issues shop --status resolved --json",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request := client.Route(http.MethodGet, "projects", args[0], "issues").Where(pageQuery(cmd, "status", "severity", "path"))
		return call(cmd, api, request, func(p printer, list projects.IssuePage) {
			page(p, "issues", "FINGERPRINT,STATUS,SEVERITY,RULE,PLACE", list.Issues, list.NextCursor, func(i projects.Issue) []string {
				return []string{i.Fingerprint, string(i.Status), i.Severity, i.Rule, fmt.Sprintf("%s:%d", i.Path, i.Line)}
			})
		})
	}))
	cmd.Flags().String("status", "open", "open, ignored, resolved or all")
	cmd.Flags().String("severity", "", "error, warning or info")
	cmd.Flags().String("path", "", "only those in this file or `folder`")
	return cmd
}

func projectIgnore() *cobra.Command {
	var request projects.IgnoreRequest
	cmd := remote(&cobra.Command{
		Use:     "ignore NAME FINGERPRINT REASON",
		Short:   "Ask a person to accept an issue's risk",
		Example: `  fermata project ignore shop 3f9a6c01d27be845 "The hash is only a cache key" --for 30d`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request.Reason = args[2]
		return call(cmd, api, client.Route(http.MethodPost, "projects", args[0], "issues", args[1], "ignore").With(request),
			func(p printer, r runs.Result) {
				p.line("The run %s is %s.", r.RunID, r.Status)
				if r.Form != nil {
					p.line("The issue stays open until %s accepts its risk at %s", strings.Join(r.Form.WaitingFor, " or "), r.Form.URL)
				}
			})
	})
	cmd.Flags().StringVar(&request.For, "for", "90d", "the `duration` of the acceptance, up to 366d")
	return cmd
}

func projectDelete() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete a project and its issues",
		Example: "  fermata project delete shop",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return remove(cmd, api, args[0], "projects", args[0])
	})
}

func (p printer) project(project projects.Project) {
	var d details
	d.add("project", project.Name)
	d.add("frameworks", frameworksOf(project))
	d.add("risks go to", strings.Join(project.AcceptBy, ", "))
	d.add("issues",
		fmt.Sprintf("%d open (%d blocking), %d ignored, %d resolved", project.Open, project.Blocking, project.Ignored, project.Resolved))
	d.add("last scan", lastScan(project))
	p.table(d)
}

func frameworksOf(project projects.Project) string {
	return cmp.Or(strings.Join(project.Frameworks, ", "), "all")
}

func lastScan(project projects.Project) string {
	if project.LastScan == nil {
		return "never"
	}
	return strings.Join(strings.Fields(formatTime(project.LastScan.At)+" "+project.LastScan.Branch+" "+project.LastScan.Commit), " ")
}
