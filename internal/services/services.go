// Package services puts an engine together. Each service imports only those below it; this package knows them all.
package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/triggers"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Config describes an engine. Only Dir is required.
type Config struct {
	// Dir is the data folder. It is made if missing, and one engine at a time may use it.
	Dir string
	// BaseURL starts every link. The default is http://127.0.0.1:8420.
	BaseURL string
	// Key, of 32 bytes, signs links. By default one is made in Dir. Changing it ends every link.
	Key []byte
	// AdminToken is what authenticates the operator. Empty means that nothing does.
	AdminToken string
	// Actions are the outbound actions beside save, load and scan; see [effect.Standard].
	Actions []effect.Action
	// Vars and Secrets are what rule sets read as vars.NAME and secrets.NAME.
	Vars, Secrets map[string]string
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
	// Observer hears of commits and effects.
	Observer runs.Observer
	// Listener, if set, brings the messages that triggers wait for.
	Listener catalog.Listener
	// Cluster, if set, makes the engine one node of many. Dir then holds its copy of their log, and Key is required.
	Cluster *upkeep.Cluster

	// log, if set at first, stands in for store, the file in Dir.
	log   host.Log
	store *eventlog.Store
	// objects is set in a cluster.
	objects blob.Objects
}

// All is the services of one engine. It is safe for concurrent use.
type All struct {
	*host.Host

	Catalog  *catalog.Service
	Identity *identity.Service
	Files    *files.Service

	Runs *runs.Service

	Review   *review.Service
	Projects *projects.Service
	Triggers *triggers.Service
	Console  *console.Service
	Upkeep   *upkeep.Service

	config    Config
	scheduler *scheduler.Scheduler
	close     func() error
}

// Open starts an engine, which at once goes on with the work that was due or under
// way when the folder was last used. ctx bounds only the opening.
func Open(ctx context.Context, config Config) (*All, error) {
	if err := config.complete(ctx); err != nil {
		return nil, err
	}
	all := &All{config: config}
	loaded, err := config.log.Sync(ctx)
	if err == nil {
		err = all.assemble(ctx, loaded)
	}
	if err != nil {
		return nil, errors.Join(err, config.log.Close())
	}
	all.scheduler.Start()
	all.Go(all.Triggers.FollowCatalog)
	all.Go(all.Identity.StoreUses)
	if all.Shared {
		all.Go(func() { all.watchOthers(loaded) })
	}
	all.close = sync.OnceValue(func() error {
		all.Runs.Close()
		all.scheduler.Stop()
		return config.log.Close()
	})
	return all, nil
}

// complete fills in the defaults. Its last step takes the folder's lock.
func (c *Config) complete(ctx context.Context) error {
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.BaseURL = strings.TrimRight(cmp.Or(c.BaseURL, "http://127.0.0.1:8420"), "/")
	c.Vars, c.Secrets = maps.Clone(c.Vars), maps.Clone(c.Secrets)
	switch base, err := url.Parse(c.BaseURL); {
	case c.Dir == "":
		return errors.New("workflow: the configuration names no data folder")
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return errors.New("workflow: the base URL must read like https://example.com")
	case (c.Key != nil || c.Cluster != nil) && len(c.Key) != datadir.KeyBytes:
		return fmt.Errorf("workflow: the key has %d bytes and needs %d", len(c.Key), datadir.KeyBytes)
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil || c.log != nil {
		return err
	}
	store, err := datadir.OpenLog(c.Dir)
	if err != nil {
		return err
	}
	c.log, c.store = store, store
	if err = datadir.EnsureViews(ctx, store, host.LoggedProgress(c.Logger)); err == nil {
		err = c.join(ctx)
	}
	if err != nil {
		return errors.Join(err, store.Close())
	}
	return nil
}

// assemble makes the services from the bottom up. loaded is the end of the log.
func (all *All) assemble(ctx context.Context, loaded eventlog.Position) (err error) {
	c := all.config
	if c.Key == nil {
		if c.Key, err = datadir.LoadKey(c.Dir); err != nil {
			return err
		}
	}
	h := host.New(host.Settings{Log: c.log, Shared: c.objects != nil, Vars: c.Vars, Secrets: c.Secrets}, c.Key, c.BaseURL, c.Logger)
	folder, err := blob.Open(filepath.Join(c.Dir, datadir.FilesFolder))
	if err != nil {
		return err
	}
	contents := blob.Contents(folder)
	if h.Shared {
		contents = blob.NewShared(folder, c.objects, h.Journal)
	}
	collector := files.NewCollector(runs.WithoutErasedAnswers{Log: c.log}, contents)
	h.Journal.Log = collector
	all.Host, all.scheduler = h, scheduler.New(h)
	pacer := scheduler.NewPacer()

	all.Catalog = catalog.New(h, c.Listener)
	all.Files = files.New(h, all.Catalog, contents)
	actions := all.actionsBeside(c.Actions)
	if err := all.Catalog.Load(ctx, actions); err != nil {
		return err
	}
	all.Identity = identity.New(h, all.Catalog, c.AdminToken, actions["email"])

	all.Runs = runs.New(h, runs.Parts{
		Catalog: all.Catalog, People: all.Identity, Files: all.Files, Collector: collector, Scheduler: all.scheduler, Pacer: pacer,
		Signer: forms.NewSigner(c.Key), Actions: actions, Observer: c.Observer, Loaded: loaded,
	})

	all.Review = review.New(h, all.Catalog, all.Runs, pacer)
	all.Projects = projects.New(h, all.Catalog, all.Runs)
	all.Triggers = triggers.New(h, all.Catalog, all.Runs, all.scheduler)
	all.Console = console.New(h, all.Catalog, all.scheduler)
	all.Upkeep = upkeep.New(h, upkeep.Parts{
		Catalog: all.Catalog, Identity: all.Identity, Runs: all.Runs, Contents: contents, Collector: collector, Dir: c.Dir, Store: c.store,
	})
	return nil
}

// actionsBeside adds a program's actions to those of the services, by name. Its own replace those.
func (all *All) actionsBeside(own []effect.Action) map[string]effect.Action {
	builtIn := []effect.Action{files.SaveAction(all.Files), files.LoadAction(all.Files), projects.ScanAction(all.Catalog)}
	actions := map[string]effect.Action{}
	for _, action := range slices.Concat(builtIn, own) {
		actions[action.Name] = action
	}
	return actions
}

// Specs describes what an engine with these actions lets rule sets use, for checking them without one.
func Specs(actions []effect.Action) []ruleset.EffectSpec {
	return catalog.SpecsOf(new(All).actionsBeside(actions))
}

// Ping reports whether the log answers. In a cluster it also makes the catalog's methods
// that take no context include what other nodes have published.
func (all *All) Ping(ctx context.Context) error {
	_, err := all.Catalog.Current(ctx)
	return err
}

// Drain makes every call that waits for a run return its result so far. A server calls it as it begins to shut down.
func (all *All) Drain() { all.Runs.Drain() }

// Close gives effects in flight a moment to finish, and releases the data folder.
// Those that it cuts off are performed again by the next engine.
func (all *All) Close() error { return all.close() }
