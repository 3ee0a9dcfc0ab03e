package catalog

import (
	"time"

	"github.com/fermata/fermata/workflow/access"
)

// A ProposalStatus says where a proposal stands.
type ProposalStatus string

// The statuses of a proposal. An invalid one has errors or failing tests.
const (
	ProposalPending  ProposalStatus = "pending"
	ProposalInvalid  ProposalStatus = "invalid"
	ProposalAccepted ProposalStatus = "accepted"
	ProposalRejected ProposalStatus = "rejected"
)

// The types of the catalog's events about proposals.
const (
	AcceptedEvent = "proposal.accepted"
	RejectedEvent = "proposal.rejected"
)

func isDecision(eventType string) bool {
	return eventType == AcceptedEvent || eventType == RejectedEvent
}

type decision struct {
	Status ProposalStatus
	By     access.Actor
	At     time.Time
	Reason string
}
