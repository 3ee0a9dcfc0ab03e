package broker

import (
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
)

// Waiting counts the messages of [TriggerStream] in a stopped broker's store. It opens
// a copy, since NATS writes to a store and the caller may not be its owner.
func Waiting(storeDir string) (messages uint64, _ error) {
	stream := filepath.Join(streamsIn(storeDir), TriggerStream)
	if !exists(stream) {
		return 0, nil
	}
	scratch, err := os.MkdirTemp("", "fermata-waiting")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(filepath.Join(streamsIn(scratch), TriggerStream), os.DirFS(stream)); err != nil {
		return 0, err
	}
	err = withStore(scratch, func(s *server.Server) error {
		info, err := s.Jsz(nil)
		if err == nil {
			messages = info.Messages
		}
		return err
	})
	return messages, err
}
