package cluster_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/base/cluster"
)

func TestManyLargeDownloadsDoNotCostANodeItsConnection(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	log := s.open(s.newPath())
	check(t, log.PutObject(s.ctx, "large", bytes.NewReader(make([]byte, 40<<20))))
	var downloads sync.WaitGroup
	for range 12 {
		downloads.Go(func() {
			if err := log.GetObject(s.ctx, "large", io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	downloads.Wait()
	if n := s.config.Conn.Stats().Reconnects; n > 0 {
		t.Errorf("NATS hung up %d times", n)
	}
}

func TestWhatACutUploadLeavesIsListedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	log := s.open(s.newPath())
	js, err := jetstream.New(s.config.Conn)
	check(t, err)
	store, err := js.ObjectStore(s.ctx, cluster.Bucket)
	check(t, err)
	content := bytes.Repeat([]byte("content"), 200_000)
	check(t, log.PutObject(s.ctx, "whole", bytes.NewReader(content)))
	if log.PutObject(s.ctx, "cut", io.MultiReader(bytes.NewReader(content), iotest.ErrReader(io.ErrClosedPipe))) == nil {
		t.Fatal("half an upload passed for a whole one")
	}
	// The NATS client, which stored the objects of earlier releases, gives chunks a name of their own.
	for _, name := range []string{"older", "deleted"} {
		_, err = store.PutBytes(s.ctx, name, content)
		check(t, err)
	}
	check(t, store.Delete(s.ctx, "deleted"))
	_, err = js.Publish(s.ctx, "$O."+cluster.Bucket+".C.orphan", content[:100])
	check(t, err)

	whole, remains, err := log.ListObjects(s.ctx)
	check(t, err)
	if slices.Sort(remains); fmt.Sprint(whole, remains) != "[whole older] [cut deleted orphan]" {
		t.Fatalf("the whole objects are %v, and the remains %v", whole, remains)
	}
	for _, name := range remains {
		check(t, log.DeleteObject(s.ctx, name))
	}
	for _, name := range whole {
		var got bytes.Buffer
		if check(t, log.GetObject(s.ctx, name, &got)); !bytes.Equal(got.Bytes(), content) {
			t.Errorf("%s has %d bytes of %d", name, got.Len(), len(content))
		}
		check(t, log.DeleteObject(s.ctx, name))
	}
	status, err := store.Status(s.ctx)
	if check(t, err); status.Size() > 0 {
		t.Errorf("%d bytes are left", status.Size())
	}
}
