package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/base/relay"
)

// A rewrite builds a second store inside the first, and renames it once it is whole.
const unfinishedFolder, finishedFolder = "rewriting", "rewritten"

func streamsIn(storeDir string) string {
	return filepath.Join(storeDir, server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams")
}

// Rewrite writes Fermata's streams in a stopped broker's store anew, since NATS keeps the bytes of deleted
// messages. First it lets erase delete more. Sequences, times and consumers stay as they are, and so do
// all other streams. If it is cut short, the store keeps the old streams or gets the new ones at its next use.
func Rewrite(ctx context.Context, storeDir string, erase func(*nats.Conn) error) error {
	if !exists(storeDir) {
		return nil
	}
	unfinished := filepath.Join(storeDir, unfinishedFolder)
	if err := finishRewrite(storeDir); err != nil {
		return err
	}
	defer os.RemoveAll(unfinished)
	err := withStore(storeDir, func(old *server.Server) error {
		conn, err := nats.Connect("", nats.InProcessServer(old), nats.NoReconnect())
		if err != nil {
			return err
		}
		defer conn.Close()
		if err := erase(conn); err != nil {
			return err
		}
		return withStore(unfinished, func(fresh *server.Server) error {
			for _, name := range []string{relay.Stream, TriggerStream} {
				if exists(filepath.Join(streamsIn(storeDir), name)) {
					if err := copyStream(ctx, conn, name, fresh, filepath.Join(unfinished, "snapshot")); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
	if err == nil {
		err = syncTree(unfinished)
	}
	if err == nil {
		err = os.Rename(unfinished, filepath.Join(storeDir, finishedFolder))
	}
	if err == nil {
		err = cmp.Or(syncPath(storeDir), finishRewrite(storeDir))
	}
	if err != nil {
		return fmt.Errorf("rewrite NATS's store %s: %w", storeDir, err)
	}
	return nil
}

// finishRewrite puts the streams of a whole rewrite in place, and drops one that is not whole. It can be repeated.
func finishRewrite(storeDir string) error {
	finished := filepath.Join(storeDir, finishedFolder)
	streams, err := os.ReadDir(streamsIn(finished))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, stream := range streams {
		place := filepath.Join(streamsIn(storeDir), stream.Name())
		if err == nil {
			err = cmp.Or(os.RemoveAll(place), os.MkdirAll(streamsIn(storeDir), 0o700))
		}
		if err == nil {
			err = cmp.Or(os.Rename(filepath.Join(streamsIn(finished), stream.Name()), place), syncPath(streamsIn(storeDir)))
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(finished), os.RemoveAll(filepath.Join(storeDir, unfinishedFolder)))
}

// withStore runs a server that only this process can reach, for as long as use takes.
func withStore(storeDir string, use func(*server.Server) error) error {
	s, err := server.NewServer(storeOptions(storeDir))
	if err != nil {
		return err
	}
	defer s.WaitForShutdown()
	defer s.Shutdown()
	if err := startServer(s, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	return use(s)
}

// copyStream goes by way of a file, since NATS gives up on a snapshot whose reader is slow.
func copyStream(ctx context.Context, from *nats.Conn, name string, to *server.Server, spool string) error {
	f, err := os.Create(spool)
	if err != nil {
		return err
	}
	defer os.Remove(spool)
	defer f.Close()
	config, err := snapshot(ctx, from, name, f)
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err == nil {
		_, err = to.GlobalAccount().RestoreStreamV2(config, f)
	}
	if err != nil {
		return fmt.Errorf("stream %s: %w", name, err)
	}
	return nil
}

// snapshot writes a stream's consumers, and the messages that it still holds.
func snapshot(ctx context.Context, conn *nats.Conn, name string, w io.Writer) (*server.StreamConfig, error) {
	const patience = time.Minute
	chunks, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	request, _ := json.Marshal(server.JSApiStreamSnapshotRequest{DeliverSubject: chunks.Subject}) // it has plain fields
	reply, err := conn.Request(fmt.Sprintf(server.JSApiStreamSnapshotT, name), request, patience)
	if err != nil {
		return nil, err
	}
	var begun server.JSApiStreamSnapshotResponse
	if err := json.Unmarshal(reply.Data, &begun); err != nil || begun.Error != nil {
		return nil, cmp.Or(err, begun.ToError())
	}
	for {
		chunk, err := chunks.NextMsg(patience)
		switch {
		case err != nil || ctx.Err() != nil:
			return nil, cmp.Or(ctx.Err(), err)
		case len(chunk.Data) == 0: // a restore refuses a snapshot that broke off
			return begun.Config, nil
		}
		if _, err := w.Write(chunk.Data); err != nil {
			return nil, err
		}
		if chunk.Reply != "" {
			_ = chunk.Respond(nil) // or else the next chunk does not come
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func syncTree(root string) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error { return cmp.Or(err, syncPath(path)) })
}

func syncPath(path string) error {
	if runtime.GOOS == "windows" { // which syncs neither a folder nor a file that is open for reading
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
