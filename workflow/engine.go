package workflow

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
	"sync/atomic"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Limits on what a caller sends.
const (
	MaxRequestBytes = 4 << 20
	MaxFileBytes    = 50 << 20
)

// Config describes an [Engine]. Only Dir is required.
type Config struct {
	// Dir is the data folder. It is made if missing, and one engine at a time may use it.
	Dir string
	// BaseURL starts every link. The default is http://127.0.0.1:8420.
	BaseURL string
	// Key, of 32 bytes, signs links. By default one is made in Dir. Changing it ends every link.
	Key []byte
	// AdminToken is what [Engine.Authenticate] takes for the operator. Empty means that nothing is.
	AdminToken string
	// Actions are the outbound actions beside save, load and scan; see [effect.Standard].
	Actions []effect.Action
	// Vars and Secrets are what rule sets read as vars.NAME and secrets.NAME.
	Vars, Secrets map[string]string
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
	// Observer hears of commits and effects.
	Observer Observer
	// Listener, if set, is what feeds [Engine.Consume].
	Listener Listener
	// Cluster, if set, makes the engine one node of many. Dir then holds its copy of their log, and Key is required.
	Cluster *Cluster

	// log, if set at first, stands in for store, the file in Dir.
	log   identifiedLog
	store *eventlog.Store
	// objects is set in a cluster.
	objects blob.Objects
}

type identifiedLog interface {
	eventlog.Log
	ID() string
}

// An Engine runs rule sets. It is safe for concurrent use.
type Engine struct {
	config    Config
	journal   journal.Journal
	blobs     blob.Contents
	collector *collector
	signer    *forms.Signer
	actions   map[string]effect.Action
	specs     []ruleset.EffectSpec

	catalog   catalogReader
	compiled  compiledSets
	live      liveRuns
	scheduler *scheduler
	pacer     *pacer
	replies   *replies
	claims    heardClaims
	limiters  sync.Map    // token id → *rate.Limiter
	lastUses  sync.Map    // token id → time.Time, until it is stored
	projects  sync.Map    // name → *projectState
	waiting   *share.Pool // calls that wait for a run
	signOn    atomic.Bool // people can sign in without an account
	attempts  attempts    // at signing in

	catalogChanged, filesChanged, tokensChanged signal

	draining context.Context
	drain    context.CancelFunc
	close    func() error
}

// Open starts an engine, which at once goes on with the work that was due or under
// way when the folder was last used. ctx bounds only the opening.
func Open(ctx context.Context, config Config) (*Engine, error) {
	if err := config.complete(ctx); err != nil {
		return nil, err
	}
	e := &Engine{config: config, journal: journal.Journal{Log: config.log}, pacer: newPacer(), waiting: share.NewPool(maxWaiting, share.Half)}
	loaded, err := config.log.Sync(ctx)
	if err == nil {
		err = e.load(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, config.log.Close())
	}
	e.draining, e.drain = context.WithCancel(context.Background())
	e.scheduler, e.claims.upTo = newScheduler(e), loaded
	e.replies = newReplies(e)
	e.scheduler.start()
	e.scheduler.goroutines.Go(e.storeUses)
	if e.clustered() {
		e.scheduler.goroutines.Go(func() { e.watchOthers(loaded) })
	}
	e.close = sync.OnceValue(func() error {
		e.drain()
		e.replies.close()
		e.scheduler.stop()
		return config.log.Close()
	})
	return e, nil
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
	case (c.Key != nil || c.Cluster != nil) && len(c.Key) != keyBytes:
		return fmt.Errorf("workflow: the key has %d bytes and needs %d", len(c.Key), keyBytes)
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil || c.log != nil {
		return err
	}
	store, err := openLog(c.Dir)
	if err != nil {
		return err
	}
	c.log, c.store = store, store
	if err = ensureViews(ctx, store, loggedProgress(c.Logger)); err == nil {
		err = c.join(ctx)
	}
	if err != nil {
		return errors.Join(err, store.Close())
	}
	return nil
}

func (e *Engine) load(ctx context.Context) (err error) {
	if e.config.Key == nil {
		if e.config.Key, err = loadKey(e.config.Dir); err != nil {
			return err
		}
	}
	e.signer = forms.NewSigner(e.config.Key)
	folder, err := blob.Open(filepath.Join(e.config.Dir, filesFolder))
	if err != nil {
		return err
	}
	if e.blobs = folder; e.clustered() {
		e.blobs = blob.NewShared(folder, e.config.objects, e.journal)
	}
	e.collector = newCollector(e.journal.Log, e.blobs)
	e.journal.Log = e.collector
	e.actions = actionsByName(e, e.config.Actions)
	e.specs = specsOf(e.actions)
	_, err = e.currentCatalog(ctx)
	return err
}

// actionsByName lets a program's action replace a built-in one. e may be nil if none is performed.
func actionsByName(e *Engine, own []effect.Action) map[string]effect.Action {
	actions := map[string]effect.Action{}
	for _, action := range slices.Concat([]effect.Action{saveAction(e), loadAction(e), scanAction(e)}, own) {
		actions[action.Name] = action
	}
	return actions
}

func specsOf(actions map[string]effect.Action) (specs []ruleset.EffectSpec) {
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		specs = append(specs, actions[name].EffectSpec)
	}
	return specs
}

// Specs describes what an engine with these actions lets rule sets use, for checking them without one.
func Specs(actions []effect.Action) []ruleset.EffectSpec { return specsOf(actionsByName(nil, actions)) }

// BaseURL starts every link. It has no trailing slash.
func (e *Engine) BaseURL() string { return e.config.BaseURL }

// Logger is where the engine reports what no caller hears of.
func (e *Engine) Logger() *slog.Logger { return e.config.Logger }

// Ping reports whether the log answers. In a cluster it also makes the methods that
// take no context, such as [Engine.Tools], include what other nodes have published.
func (e *Engine) Ping(ctx context.Context) error {
	_, err := e.currentCatalog(ctx)
	return err
}

// Drain makes every call that waits for a run return its result so far, now and
// from now on. A server calls it as it begins to shut down.
func (e *Engine) Drain() { e.drain() }

// Close gives effects in flight a moment to finish, and releases the data folder.
// Those that it cuts off are performed again by the next engine.
func (e *Engine) Close() error { return e.close() }
