package forms

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/google/uuid"
)

// A token is a run id, a pause number and a MAC: 35 bytes, which fill 56 characters with no spare
// bits. It has only letters and digits, so no mail program cuts it and no command takes it for a flag.
const (
	runSize     = len(uuid.UUID{})
	addressSize = runSize + 4
	macSize     = 15
	tokenLength = (addressSize + macSize) * 8 / 5
)

var (
	tokenEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

	errNotLink = errors.New("not a form link: one ends in /f/ and 56 letters and digits; check that all of it was copied")
)

// A Link is what a token claims. It proves nothing until a [Signer] has verified it.
type Link struct {
	Run   uuid.UUID
	Pause int
	mac   [macSize]byte
}

// A Signer makes and verifies the tokens of form links. It is safe for concurrent use.
type Signer struct {
	key []byte
	// purpose keeps its tokens apart from all else that the key signs.
	purpose string
}

// NewSigner returns a Signer for a key, which should be 32 random bytes.
func NewSigner(key []byte) *Signer { return &Signer{bytes.Clone(key), "fermata form link\x00"} }

// PersonOnly returns the signer of person-only links. Its tokens and those of s tell nothing of each other.
func (s *Signer) PersonOnly() *Signer { return &Signer{s.key, "fermata person-only link\x00"} }

// Token gives the token of a run's pause. Changing the nonce revokes it.
func (s *Signer) Token(run uuid.UUID, pause int, nonce string) string {
	return tokenEncoding.EncodeToString(s.sign(run, pause, nonce))
}

// Verify reports whether the link was made with this key and nonce.
func (s *Signer) Verify(l Link, nonce string) bool {
	return hmac.Equal(l.mac[:], s.sign(l.Run, l.Pause, nonce)[addressSize:])
}

func (s *Signer) sign(run uuid.UUID, pause int, nonce string) []byte {
	address := binary.BigEndian.AppendUint32(run[:], uint32(pause))
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(s.purpose))
	mac.Write(address)
	mac.Write([]byte(nonce))
	return mac.Sum(address)[:addressSize+macSize]
}

// ParseLink reads a bare token, or a whole URL as people paste it. Its error never quotes the text.
func ParseLink(text string) (Link, error) {
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	text = strings.Trim(trim(text), "<>()[]\"'`“”/.,;:! ")
	token := text[strings.LastIndexByte(text, '/')+1:]
	if len(token) != tokenLength {
		return Link{}, errNotLink
	}
	raw, err := tokenEncoding.DecodeString(token)
	if err != nil || len(raw) != addressSize+macSize {
		return Link{}, errNotLink
	}
	return Link{
		Run:   uuid.UUID(raw),
		Pause: int(binary.BigEndian.Uint32(raw[runSize:])),
		mac:   [macSize]byte(raw[addressSize:]),
	}, nil
}
