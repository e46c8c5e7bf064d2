package state

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

// settings are Pulumi's own switches for self-managed state.
type settings struct {
	compression     encoding.Compression
	retain, backups bool
}

func readSettings() (settings, error) {
	s := settings{retain: env.DIYBackendRetainCheckpoints.Value(), backups: !env.DIYBackendDisableCheckpointBackups.Value()}
	switch gzip, zstd := env.DIYBackendGzip.Value(), env.DIYBackendZstd.Value(); {
	case gzip && zstd:
		return s, errors.New("PULUMI_DIY_BACKEND_GZIP and PULUMI_DIY_BACKEND_ZSTD are both set: unset one")
	case gzip:
		s.compression = encoding.CompressionGzip
	case zstd:
		s.compression = encoding.CompressionZstd
	}
	return s, nil
}

func (s settings) ext() string { return ".json" + s.compression.Ext() }

func (s settings) marshal(v any) ([]byte, error) {
	return encoding.Compress(compactJSON{}, s.compression).Marshal(v)
}

// compactJSON is JSON on one line, as Pulumi writes state.
type compactJSON struct{}

func (compactJSON) Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func (compactJSON) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// checkpointName gives PROJECT/STACK if key is that of a checkpoint.
func checkpointName(key string) (string, bool) {
	for _, ext := range []string{".json", ".json" + encoding.GZIPExt, ".json" + encoding.ZSTDExt} {
		if name, ok := strings.CutSuffix(key, ext); ok {
			return strings.TrimPrefix(name, stacksDir), true
		}
	}
	return "", false
}

// document is apitype.VersionedCheckpoint with its content typed, so that it is coded in one pass.
type document struct {
	Version    int                  `json:"version"`
	Features   []string             `json:"features,omitempty"`
	Checkpoint apitype.CheckpointV3 `json:"checkpoint"`
	lineage
}

// lineage names the journals that a checkpoint has taken in. It is part of the checkpoint, where Pulumi
// ignores it, so that one atomic write both stores the result and disowns the journal.
type lineage struct {
	Supersedes []string `json:"platcSupersedes,omitempty"`
}

// A checkpoint is a stack's file as stored. The zero value is one that does not exist.
type checkpoint struct {
	key  string
	data []byte
	// variants are all of the stack's files, one for each compression.
	variants []string
}

func (c checkpoint) exists() bool { return c.key != "" }

func (c checkpoint) hash() string {
	sum := sha256.Sum256(c.data)
	return hex.EncodeToString(sum[:])
}

func (c checkpoint) codec() encoding.Marshaler {
	return encoding.Compress(compactJSON{}, encoding.DetectCompression(c.data))
}

// supersedes gives the journals that c has taken in.
func (c checkpoint) supersedes() []string {
	var l lineage
	if c.codec().Unmarshal(c.data, &l) != nil {
		return nil
	}
	return l.Supersedes
}

// errHollow is the error for `{}`, `null` and the like, which Pulumi's reader takes for an empty stack.
var errHollow = errors.New("it is no checkpoint")

// decode gives no Deployment for a stack that was only initialised.
func (c checkpoint) decode() (apitype.TypedDeployment, error) {
	var doc document
	if err := c.codec().Unmarshal(c.data, &doc); err != nil || doc.Version < apitype.DeploymentSchemaVersionCurrent {
		// Pulumi's reader takes two passes, but knows the old versions.
		old, version, features, err := stack.UnmarshalVersionedCheckpointToLatestCheckpoint(c.codec(), c.data)
		if err != nil {
			return apitype.TypedDeployment{}, err
		}
		doc = document{Version: version, Features: features, Checkpoint: *old}
	} else if err := checkVersion(doc.Version, doc.Features); err != nil {
		return apitype.TypedDeployment{}, err
	}
	if doc.Checkpoint.Stack == "" && doc.Checkpoint.Latest == nil {
		return apitype.TypedDeployment{}, errHollow
	}
	return apitype.TypedDeployment{Version: doc.Version, Features: doc.Features, Deployment: doc.Checkpoint.Latest}, nil
}

// checkVersion asks Pulumi's reader about an empty checkpoint, as its list of features is private.
func checkVersion(version int, features []string) error {
	empty, err := json.Marshal(document{Version: version, Features: features})
	if err == nil {
		_, _, _, err = stack.UnmarshalVersionedCheckpointToLatestCheckpoint(compactJSON{}, empty)
	}
	return err
}

// filled gives the zero deployment a version and a body.
func filled(d apitype.TypedDeployment) apitype.TypedDeployment {
	d.Version = max(d.Version, apitype.DeploymentSchemaVersionCurrent)
	if d.Deployment == nil {
		d.Deployment = &apitype.DeploymentV3{}
	}
	return d
}

func (s *Store) encode(ref Ref, d apitype.TypedDeployment, supersedes []string) (checkpoint, error) {
	data, err := s.settings.marshal(document{
		Version:    filled(d).Version,
		Features:   d.Features,
		Checkpoint: apitype.CheckpointV3{Stack: tokens.QName("organization/" + ref.String()), Latest: d.Deployment},
		lineage:    lineage{supersedes},
	})
	return checkpoint{key: stacksDir + ref.String() + s.settings.ext(), data: data}, err
}

// fetch reads a stack's checkpoint. Of several compressions the newest counts, as it does for Pulumi.
func (s *Store) fetch(ctx context.Context, ref Ref) (checkpoint, error) {
	found, err := s.objects.list(ctx, stacksDir+ref.String()+".json")
	if err != nil {
		return checkpoint{}, err
	}
	found = slices.DeleteFunc(found, func(o object) bool {
		name, _ := checkpointName(o.key)
		return name != ref.String()
	})
	if len(found) == 0 {
		return checkpoint{}, nil
	}
	slices.SortStableFunc(found, func(a, b object) int { return a.modified.Compare(b.modified) })
	c := checkpoint{key: found[len(found)-1].key, variants: keysOf(found)}
	c.data, err = s.objects.get(ctx, c.key)
	return c, err
}

// replace puts next in the place of old, durably.
func (s *Store) replace(ctx context.Context, old, next checkpoint) error {
	if err := s.objects.put(ctx, next.key, next.data, synced); err != nil {
		return err
	}
	if others := slices.DeleteFunc(slices.Clone(old.variants), func(key string) bool { return key == next.key }); len(others) > 0 {
		if err := s.objects.remove(ctx, others...); err != nil {
			return fmt.Errorf("removing the checkpoint in its former compression: %w", err)
		}
	}
	return nil
}
