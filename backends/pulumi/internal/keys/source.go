package keys

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/pkg/v3/secrets/service"
	gosecrets "gocloud.dev/secrets"
)

// A source is where a key comes from.
type source int

const (
	fromKeyFile source = iota
	fromPassphrase
	fromKMS
	fromService
)

// Check refuses a provider that does not go with the state. It needs no key.
func (n Need) Check() error {
	_, err := n.source()
	return err
}

// InService says whether the stack uses Pulumi Cloud's own encryption.
func (n Need) InService() bool {
	from, err := n.source()
	return err == nil && from == fromService
}

// source reads the provider, and refuses one that does not go with the state.
func (n Need) source() (source, error) {
	var stored string
	if n.Stored != nil {
		stored = n.Stored.Type
	}
	scheme, _, isURL := strings.Cut(n.Provider, "://")
	var from source
	var want string
	switch {
	case n.Provider == service.Type, stored == service.Type && (n.Provider == "" || n.Provider == "default"):
		from, want = fromService, service.Type
	case n.Provider == "" && (n.Local || stored == cloud.Type):
		from, want = fromKeyFile, passphrase.Type
	case n.Provider == "":
		return 0, fmt.Errorf("%w: remote state cannot use the generated key, which only this checkout has. "+
			"In platform.yaml set `secretsProvider: passphrase`, or a key such as awskms://alias/NAME", ErrConfig)
	case n.Provider == passphrase.Type, n.Provider == "default":
		from, want = fromPassphrase, passphrase.Type
	case isURL && gosecrets.DefaultURLMux().ValidKeeperScheme(scheme):
		from, want = fromKMS, cloud.Type
	default:
		return 0, fmt.Errorf("%w: it must be `passphrase`, or start with awskms://, azurekeyvault://, gcpkms:// or hashivault://", ErrConfig)
	}
	if n.Stored == nil {
		return from, nil
	}
	was := stored
	if stored == cloud.Type {
		var e envelope
		if err := json.Unmarshal(n.Stored.State, &e); err != nil {
			return 0, fmt.Errorf("the secrets provider in the stack's state is damaged: %w", err)
		}
		was = e.URL
	}
	if stored == want && (from != fromKMS || was == n.Provider) {
		return from, nil
	}
	now := shown(n.Provider)
	if now == shown(was) {
		now += " with other options"
	}
	return 0, fmt.Errorf("%w: the stack's secrets are encrypted with %s, but the platform asks for %s. Nothing was changed. "+
		"Set secretsProvider back. To switch, then run `platc pulumi STACK -- stack change-secrets-provider NEW` before you edit it again",
		ErrConfig, shown(was), now)
}

// shown names a provider without the parts of a URL that may hold credentials.
func shown(provider string) string {
	if provider == "" {
		return "the generated key"
	}
	scheme, _, isURL := strings.Cut(provider, "://")
	if !isURL {
		return provider
	}
	u, err := url.Parse(provider)
	if err != nil {
		return scheme + "://…"
	}
	return scheme + "://" + u.Host + u.Path
}
