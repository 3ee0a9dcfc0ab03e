package services_test

import (
	"testing"

	"go.uber.org/goleak"
)

// No goroutine outlives the engine that started it.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
