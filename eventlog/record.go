package eventlog

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/klauspost/compress/s2"
)

// format is the version of the file and of each record in it. It also goes up when events gain members
// that an older build would pass over. Every earlier format is read; the layout is the same in all so far.
const format = 2

// maxBodyBytes leaves ample room for the lengths around a commit's content.
const maxBodyBytes = 4 * MaxCommitBytes

// A record is a stored commit. Its value, before [seal] adds the checksum, is
//
//	format, previous checksum (4), id (16), origin, version, Unix milliseconds,
//	stream, S2(summary, number of events, {type, data}...)
//
// where numbers are varints and each string follows its length. In place of
// the S2 block, which never starts with a zero, a tombstone has a zero and the erased positions.
type record struct {
	Commit
	sum, previousSum uint32
	// body is the packed part. Unlike the rest, it shares memory with the value that was decoded.
	body []byte
}

// packBody is apart from encodeRecord so that callers, not the one writer, pay for compression.
func packBody(c Commit) ([]byte, error) {
	b := appendSized(make([]byte, 0, c.size()+4*len(c.Events)+8), c.Summary)
	b = binary.AppendUvarint(b, uint64(len(c.Events)))
	for _, e := range c.Events {
		b = appendSized(appendSized(b, e.Type), e.Data)
	}
	if len(b) > maxBodyBytes {
		return nil, fmt.Errorf("%w: %d events", ErrTooLarge, len(c.Events))
	}
	return s2.Encode(nil, b), nil
}

func packTombstone(erased []Position) []byte {
	b := []byte{0}
	for _, position := range erased {
		b = binary.AppendUvarint(b, uint64(position))
	}
	return b
}

func encodeRecord(key []byte, c Commit, previousSum uint32, body []byte) []byte {
	b := append(make([]byte, 0, 64+len(c.Stream)+len(body)), format)
	b = binary.BigEndian.AppendUint32(b, previousSum)
	b = append(b, c.ID[:]...)
	b = binary.AppendUvarint(b, uint64(c.Origin))
	b = binary.AppendUvarint(b, c.Version)
	b = binary.AppendUvarint(b, uint64(c.Time.UnixMilli()))
	return seal(key, append(appendSized(b, c.Stream), body...))
}

// decodeRecord returns a record whose commit shares no memory with value.
func decodeRecord(key, value []byte) (record, error) {
	content, ok := unseal(key, value)
	if !ok || len(key) != 8 || len(content) < 21 {
		return record{}, fmt.Errorf("%w: the commit at position 0x%.8x", ErrDamaged, key)
	}
	if content[0] > format {
		return record{}, formatError(content[0])
	}
	r := record{sum: binary.BigEndian.Uint32(value[len(content):]), previousSum: binary.BigEndian.Uint32(content[1:])}
	r.Position = Position(binary.BigEndian.Uint64(key))
	r.ID = [16]byte(content[5:])
	d := decoder{rest: content[21:]}
	r.Origin = Position(d.number())
	r.Version = d.number()
	r.Time = time.UnixMilli(int64(d.number())).UTC()
	r.Stream = string(d.sized())
	r.body = d.rest
	d.body(&r.Commit)
	if d.failed || len(d.rest) > 0 {
		return record{}, fmt.Errorf("%w: the commit at position %d is malformed", ErrDamaged, r.Position)
	}
	return r, nil
}

func formatError(found byte) error {
	return fmt.Errorf("eventlog: the data has format %d and this build reads format %d; use the newer release that wrote it", found, format)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the key too, so that a sound value under a damaged key fails.
func checksum(key, content []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, content)
}

// seal appends the checksum that every stored value ends with.
func seal(key, content []byte) []byte {
	return binary.BigEndian.AppendUint32(content, checksum(key, content))
}

func unseal(key, value []byte) (content []byte, ok bool) {
	n := len(value) - crc32.Size
	if n < 0 {
		return nil, false
	}
	return value[:n:n], binary.BigEndian.Uint32(value[n:]) == checksum(key, value[:n])
}

func appendSized[T string | []byte](b []byte, s T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// A decoder yields zero values after its first failure.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) body(c *Commit) {
	if c.Tombstone = len(d.rest) > 0 && d.rest[0] == 0; c.Tombstone {
		for d.rest = d.rest[1:]; len(d.rest) > 0; {
			c.Erased = append(c.Erased, Position(d.number()))
		}
		return
	}
	d.decompress()
	c.Summary = d.sized()
	if n := d.length(); n > 0 {
		c.Events = make([]Event, n)
	}
	for i := range c.Events {
		c.Events[i] = Event{Type: string(d.sized()), Data: d.sized()}
	}
}

func (d *decoder) fail() { *d = decoder{failed: true} }

func (d *decoder) number() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

// length reads a number that cannot exceed the bytes left.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) sized() []byte {
	n := d.length()
	if n == 0 {
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) decompress() {
	n, err := s2.DecodedLen(d.rest)
	if err != nil || n > maxBodyBytes {
		d.fail()
	} else if d.rest, err = s2.Decode(nil, d.rest); err != nil {
		d.fail()
	}
}
