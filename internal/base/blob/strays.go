package blob

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
)

// abandon deletes an upload's object, unless it has become the content's after all.
func (s *Shared) abandon(ctx context.Context, digest, object string) error {
	left, err := s.records.Update(ctx, digest, journal.Change{Type: "content.abandoned"}, func(r *record) (*record, error) {
		if r != nil {
			delete(r.Uploads, object)
		}
		return r, nil
	})
	if err != nil || left != nil && left.Object == object {
		return err
	}
	return s.objects.DeleteObject(ctx, object)
}

func (s *Shared) delete(ctx context.Context, objects []string) (err error) {
	for _, object := range objects {
		err = cmp.Or(err, s.objects.DeleteObject(ctx, object))
	}
	return err
}

// DropStrays deletes what crashes have left: the uploads that began before a time,
// and every object or part of one that no record names.
func (s *Shared) DropStrays(ctx context.Context, cutoff time.Time) error {
	whole, remains, err := s.objects.ListObjects(ctx) // first, since a record comes before its object
	if err != nil {
		return err
	}
	named, cutOff := map[string]bool{}, map[string]string{}
	err = s.records.Scan(ctx, "", "", func(digest string, r *record) bool {
		for _, object := range r.objects() {
			named[object] = true
		}
		for object, began := range r.Uploads {
			if began < cutoff.UnixMilli() {
				cutOff[object] = digest
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	for object, digest := range cutOff {
		err = cmp.Or(err, s.abandon(ctx, digest, object))
	}
	return cmp.Or(err, s.delete(ctx, slices.DeleteFunc(append(whole, remains...), func(object string) bool { return named[object] })))
}

// CountLost counts the contents that a log records and whose objects are gone.
func CountLost(ctx context.Context, objects Objects, log journal.Journal) (lost int, _ error) {
	names, _, err := objects.ListObjects(ctx)
	if err != nil {
		return 0, err
	}
	slices.Sort(names)
	err = journal.Records[record]{Journal: log, Kind: Kind}.Scan(ctx, "", "", func(_ string, r *record) bool {
		if _, found := slices.BinarySearch(names, r.Object); !found && r.stored() {
			lost++
		}
		return true
	})
	return lost, err
}
