package server

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/effect"
)

// openEngine takes the data folder's lock. Nothing in the folder changes before that.
func (s *Server) openEngine(ctx context.Context) error {
	actions, err := s.actions()
	if err != nil {
		return err
	}
	token, stored, err := adminToken(s.config.Dir)
	if err != nil {
		return err
	}
	var cluster *upkeep.Cluster
	if s.config.Cluster {
		cluster = &upkeep.Cluster{Conn: s.nats, Replicas: s.config.Replicas}
		if !stored {
			token, stored = adminTokenPrefix+hex.EncodeToString(s.sharedSecret("admin token")), true
		}
	}
	s.engine, err = services.Open(ctx, services.Config{
		Dir:        s.config.Dir,
		BaseURL:    s.info.BaseURL,
		Key:        s.config.Key,
		AdminToken: token,
		Actions:    actions,
		Vars:       s.config.Vars,
		Secrets:    s.config.Secrets,
		Logger:     s.logger,
		Listener:   s.intake,
		Cluster:    cluster,
		Observer:   runs.Observer{Commit: s.observeCommit, Effect: s.observeEffect},
	})
	if errors.Is(err, eventlog.ErrInUse) {
		return fmt.Errorf("another server is using the data folder %s; stop it, or choose another with --data", s.config.Dir)
	}
	if err != nil {
		return err
	}
	s.onStop(s.engine.Close)
	s.info.AdminToken = token
	if !stored {
		if err := writePrivate(filepath.Join(s.config.Dir, adminTokenFile), token); err != nil {
			return err
		}
	}
	return removeInfo(s.config.Dir) // a killed server leaves one behind
}

// sharedSecret is the same on every node of a cluster, and tells nothing of the key.
func (s *Server) sharedSecret(purpose string) []byte {
	secret, _ := hkdf.Expand(sha256.New, s.config.Key, purpose, sha256.Size) // it fails only on a length past the hash's reach
	return secret
}

func (s *Server) actions() ([]effect.Action, error) {
	var mailer *effect.Mailer
	if s.config.SMTP != "" {
		var err error
		if mailer, err = effect.NewMailer(s.config.SMTP, s.config.MailFrom); err != nil {
			return nil, fmt.Errorf("--smtp and --mail-from: %w", err)
		}
	}
	return append(effect.Standard(s.config.AllowHosts, mailer, s.awaitNATS), s.config.Actions...), nil
}
