package broker

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
)

// serverLog is the server's logger. It drops tracing, which would show tokens.
type serverLog struct {
	logger *slog.Logger
	// fatal holds the first failure that stopped the server from starting.
	fatal chan error
}

func (serverLog) Tracef(string, ...any)  {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Noticef(string, ...any) {}

func (l serverLog) Warnf(format string, args ...any)  { l.log(slog.LevelWarn, format, args) }
func (l serverLog) Errorf(format string, args ...any) { l.log(slog.LevelError, format, args) }

func (l serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (l serverLog) log(level slog.Level, format string, args []any) {
	text := fmt.Sprintf(format, args...)
	// A line about one client, which names its "cid", can quote what it sent,
	// token and all. The client is told its fault.
	if strings.Contains(text, "cid:") {
		return
	}
	l.logger.Log(context.Background(), level, "embedded NATS server", "message", text)
}
