package runs

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
)

const (
	// resendWindow is how long a call whose reply was lost can be joined.
	resendWindow = 5 * time.Minute
	// twinGrace lets an identical call find out that its connection broke, which its resend may outrun.
	twinGrace = 100 * time.Millisecond
)

// A Call is a request that has no key of its own, and that its client sends again if the reply
// is lost. It joins an identical call whose reply was never written: once, and within five minutes.
type Call struct {
	service *Service
	// tag names this call, and deed the one whose start or answer it stands for: its own, unless it joined another.
	tag, deed callTag

	end    sync.Once
	broken atomic.Bool
	ended  chan struct{}
	// unrecorded means that it broke, and the log would not take that.
	unrecorded bool
}

// A callTag goes into the commit that its call makes anyway, so a call costs no commit before its reply.
type callTag struct {
	callPlace
	// Digest is keyed, and covers the caller and the request.
	Digest callDigest
	// Run is the id of the run that the call starts, if it starts one.
	Run uuid.UUID
}

// A callPlace sorts the calls of an engine in order, and engines by when they opened.
type callPlace struct {
	Engine engineID
	Number uint64
}

type (
	engineID   [12]byte
	callDigest [12]byte
)

const callTagPrefix = "call:"

func packed(fixed any) []byte {
	b, _ := binary.Append(nil, binary.BigEndian, fixed) // every caller gives a value of fixed size
	return b
}

func (t callTag) String() string {
	return callTagPrefix + base64.RawURLEncoding.EncodeToString(packed(t))
}

// parseCallTag reads what [callTag.String] wrote. Any other text gives the zero tag, which matches no call.
func parseCallTag(text string) (t callTag) {
	b, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(text, callTagPrefix)) // too few bytes fail below
	if _, err := binary.Decode(b, binary.BigEndian, &t); err != nil {
		return callTag{}
	}
	return t
}

type callKey struct{}

// callIn returns the call that a context belongs to, or nil.
func callIn(ctx context.Context) *Call {
	c, _ := ctx.Value(callKey{}).(*Call)
	return c
}

// BeginCall returns the context for one [Service.Start], [Service.Submit] or [Service.Perform].
// request is the same text for identical calls. The caller must End the call.
func (svc *Service) BeginCall(ctx context.Context, p access.Principal, request string) (context.Context, *Call, error) {
	c := &Call{service: svc, ended: make(chan struct{})}
	digest, _ := base64.RawURLEncoding.DecodeString(svc.Sign("call", permit.Key(p), request))
	copy(c.tag.Digest[:], digest)
	if err := awaitTwins(ctx, svc.replies.twinsOf(c)); err != nil {
		return nil, nil, err
	}
	if err := svc.replies.begin(ctx, c); err != nil {
		return nil, nil, err
	}
	if err := c.join(ctx); err != nil {
		svc.replies.settle(c)
		return nil, nil, err
	}
	return context.WithValue(ctx, callKey{}, c), c, nil
}

func awaitTwins(ctx context.Context, twins []*Call) error {
	if len(twins) == 0 {
		return nil
	}
	grace, cancel := context.WithTimeout(ctx, twinGrace)
	defer cancel()
	for _, twin := range twins {
		select {
		case <-twin.ended:
		case <-grace.Done():
		}
		if twin.broken.Load() {
			select {
			case <-twin.ended:
			case <-ctx.Done():
			}
		}
	}
	return journal.Refusal(ctx.Err())
}

// Joined reports whether the call stands for an earlier one.
func (c *Call) Joined() bool { return c.deed != c.tag }

// End says whether the reply was written. Only its first use counts.
func (c *Call) End(replied bool) {
	c.end.Do(func() {
		if !replied {
			c.broken.Store(true)
			c.recordLoss()
		}
		c.service.replies.settle(c)
	})
}

// recordLoss outlasts a short outage of the log, which may be what broke the call.
func (c *Call) recordLoss() {
	svc, loss := c.service, lostCall{Deed: c.deed.String(), At: journal.Now().UnixMilli()}
	ctx, cancel := context.WithTimeout(context.Background(), resendWindow)
	defer cancel()
	for {
		err := svc.recordLost(ctx, c.tag.callPlace, loss)
		if err == nil {
			return
		}
		select {
		case <-time.After(time.Second):
			continue
		case <-ctx.Done():
		case <-svc.draining.Done():
		}
		svc.Logger().Warn("the loss of a reply was not recorded", "error", err)
		c.unrecorded = true
		return
	}
}
