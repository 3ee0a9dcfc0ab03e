package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Bucket is the name of the JetStream object store that holds the contents of files.
const Bucket = "FERMATA_FILES"

// An object store is a stream. An object is its chunks on one subject, and a description on another.
const (
	objectStream      = "OBJ_" + Bucket
	objectSubjects    = "$O." + Bucket + "."
	chunkPrefix       = objectSubjects + "C."
	descriptionPrefix = objectSubjects + "M."
	chunkBytes        = maxMessageBytes / 2
)

func descriptionOf(name string) string {
	return descriptionPrefix + base64.URLEncoding.EncodeToString([]byte(name))
}

// transferTime bounds the way of one object to or from NATS.
const transferTime = time.Minute

// So many objects of up to so many bytes may be downloaded at once, beside one that is larger.
const smallAtOnce, smallBytes = 16, 1 << 20

// Objects are the cluster's large contents. A name is written once, and is fit for a subject.
type Objects struct {
	api   jetstream.JetStream
	store jetstream.ObjectStore
	// A download holds a place in one of these. NATS sends up to 32 MiB of
	// each ahead, and hangs up on a client that is 64 MiB behind.
	small, large chan struct{}
}

func createObjects(ctx context.Context, js jetstream.JetStream, replicas int) error {
	_, err := js.CreateObjectStore(
		ctx,
		jetstream.ObjectStoreConfig{Bucket: Bucket, Description: "The contents of Fermata's files", Replicas: replicas},
	)
	if errors.Is(err, jetstream.ErrBucketExists) {
		return nil
	}
	return err
}

func openObjects(ctx context.Context, js jetstream.JetStream, replicas int) (Objects, error) {
	store, err := js.ObjectStore(ctx, Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = refuse("the object store %s, with the contents of the cluster's files, is missing; restore it, or make an empty one", Bucket)
	}
	if err != nil {
		return Objects{}, err
	}
	status, err := store.Status(ctx)
	if err == nil && (status.Replicas() < replicas || status.Storage() != jetstream.FileStorage || status.TTL() > 0) {
		err = refuse("the object store %s must have %d replicas, file storage and no limit on age", Bucket, replicas)
	}
	return Objects{js, store, make(chan struct{}, smallAtOnce), make(chan struct{}, 1)}, err
}

// wantNoObjects keeps an empty log from taking the place of a lost one, whose files it would delete as strays.
func wantNoObjects(ctx context.Context, js jetstream.JetStream) error {
	objects, err := js.Stream(ctx, objectStream)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil
	case err == nil && objects.CachedInfo().State.Msgs > 0:
		return refuse(
			"%w: NATS has a cluster's files and no stream %s; to begin empty, delete the object store %s",
			ErrLost,
			Stream,
			Bucket,
		)
	}
	return err
}

// PutObject returns once the content is durable. Unlike the NATS client, it puts the chunks
// under the object's name, so that [Objects.DeleteObject] finds those of an upload that was cut off.
func (o Objects) PutObject(ctx context.Context, name string, content io.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	info := jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: name}, Bucket: Bucket, NUID: name}
	sum := sha256.New()
	for chunk := new(bytes.Buffer); ; chunk.Reset() {
		n, err := chunk.ReadFrom(io.TeeReader(io.LimitReader(content, chunkBytes), sum))
		if err != nil {
			return err
		}
		if n == 0 {
			break
		}
		if _, err := o.api.Publish(ctx, chunkPrefix+name, chunk.Bytes()); err != nil {
			return err
		}
		info.Size, info.Chunks = info.Size+uint64(n), info.Chunks+1
	}
	info.Digest = jetstream.GetObjectDigestValue(sum)
	description, err := json.Marshal(info)
	if err == nil {
		_, err = o.api.PublishMsg(ctx, message(descriptionOf(name), description).alone().Msg)
	}
	return err
}

// GetObject writes a content to w. The error for a missing one is [fs.ErrNotExist].
func (o Objects) GetObject(ctx context.Context, name string, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	for began := time.Now(); ; {
		err := o.download(ctx, name, w)
		if !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
		// The replica that answered may not have heard of a new object yet.
		if time.Since(began) > patience || pause(ctx, retryPause) != nil {
			return cmp.Or(ctx.Err(), fs.ErrNotExist)
		}
	}
}

func (o Objects) download(ctx context.Context, name string, w io.Writer) error {
	info, err := o.store.GetInfo(ctx, name)
	if err != nil {
		return err
	}
	places := o.small
	if info.Size > smallBytes {
		places = o.large
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	case <-ctx.Done():
		return ctx.Err()
	}
	object, err := o.store.Get(ctx, name)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, object)
	return cmp.Or(err, object.Close())
}

// DeleteObject removes all that there is of an object, be it whole, a part or nothing.
func (o Objects) DeleteObject(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	chunks := name
	if info, err := o.store.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted()); err == nil {
		chunks = cmp.Or(info.NUID, name)
	} else if !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	stream, err := o.api.Stream(ctx, objectStream)
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject(descriptionOf(name)))
	}
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject(chunkPrefix+chunks))
	}
	return err
}

// ListObjects names the objects that are whole, and the remains of others, such as chunks that no description leads to.
func (o Objects) ListObjects(ctx context.Context) (whole, remains []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	stream, err := o.api.Stream(ctx, objectStream)
	if err != nil {
		return nil, nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(objectSubjects+">"))
	if err != nil {
		return nil, nil, err
	}
	objects, err := o.store.List(ctx, jetstream.ListObjectsShowDeleted())
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil, err
	}
	unexplained := info.State.Subjects
	for _, object := range objects {
		delete(unexplained, descriptionOf(object.Name))
		delete(unexplained, chunkPrefix+object.NUID)
		if object.Deleted {
			remains = append(remains, object.Name)
		} else {
			whole = append(whole, object.Name)
		}
	}
	var chunks []string
	for subject := range unexplained {
		name, isChunk := strings.CutPrefix(subject, chunkPrefix)
		if !isChunk { // the list may be from a server that lags, and then cannot prove any chunk an orphan
			return whole, remains, nil
		}
		chunks = append(chunks, name)
	}
	return whole, append(remains, chunks...), nil
}
