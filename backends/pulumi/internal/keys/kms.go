package keys

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/authhelpers"
	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	gosecrets "gocloud.dev/secrets"
	"gocloud.dev/secrets/azurekeyvault"
	"gocloud.dev/secrets/gcpkms"
)

// An envelope is what a stack stores of a key service: its own data key, encrypted by that service.
type envelope struct {
	URL string `json:"url"`
	Key []byte `json:"encryptedkey"`
}

// Wraps says whether a key service wraps the stack's key, which is then made with the stack.
func (n Need) Wraps() bool {
	from, err := n.source()
	return err == nil && from == fromKMS
}

// Wrapped is the data key in what a stack stores of a key service. It leaves out the URL, which may hold credentials.
func Wrapped(stored *apitype.SecretsProvidersV1) ([]byte, error) {
	var e envelope
	err := json.Unmarshal(stored.State, &e)
	return e.Key, err
}

// Envelope is the reverse of Wrapped.
func Envelope(provider string, wrapped []byte) *apitype.SecretsProvidersV1 {
	state, _ := json.Marshal(envelope{provider, wrapped}) // Text and bytes always encode.
	return &apitype.SecretsProvidersV1{Type: cloud.Type, State: state}
}

func (r *Ring) cloudManager(need Need) (m secrets.Manager, err error) {
	if need.Stored == nil {
		m, err = cloud.NewCloudSecretsManager(&workspace.ProjectStack{}, need.Provider, false)
	} else {
		m, err = r.managers.get(string(need.Stored.State), func() (secrets.Manager, error) {
			return cloud.NewCloudSecretsManagerFromState(need.Stored.State)
		})
	}
	if err != nil {
		return nil, kmsError(need.Provider, err)
	}
	return m, nil
}

// kmsError drops the cause, whose text may quote the whole URL.
func kmsError(provider string, cause error) error {
	text := strings.ReplaceAll(cause.Error(), provider, shown(provider))
	return fmt.Errorf("cannot use the key %s, so nothing was changed: %s", shown(provider), text)
}

// dataKey decrypts the stack's data key, which Pulumi's manager keeps to itself.
func (r *Ring) dataKey(ctx context.Context, need Need) ([]byte, error) {
	if need.Stored == nil {
		return nil, ErrNoKey
	}
	// The manager mends envelopes that some Pulumi releases wrote wrongly.
	m, err := r.cloudManager(need)
	if err != nil {
		return nil, err
	}
	key, err := r.dataKeys.get(string(m.State()), func() ([]byte, error) { return unwrap(ctx, m.State()) })
	if err != nil {
		return nil, kmsError(need.Provider, err)
	}
	return key, nil
}

func unwrap(ctx context.Context, state json.RawMessage) ([]byte, error) {
	var e envelope
	if err := json.Unmarshal(state, &e); err != nil {
		return nil, err
	}
	u, err := url.Parse(e.URL)
	if err != nil {
		return nil, err
	}
	var opener gosecrets.KeeperURLOpener = gosecrets.DefaultURLMux()
	switch u.Scheme {
	case azurekeyvault.Scheme:
		if e.Key, err = base64.RawURLEncoding.AppendDecode(nil, e.Key); err != nil {
			return nil, err
		}
	case gcpkms.Scheme:
		// Pulumi finds Google's credentials in more places than gocloud does.
		credentials, err := authhelpers.ResolveGoogleCredentials(ctx, "https://www.googleapis.com/auth/cloudkms")
		if err != nil {
			return nil, err
		}
		client, hangUp, err := gcpkms.Dial(ctx, credentials.TokenSource)
		if err != nil {
			return nil, err
		}
		defer hangUp()
		opener = &gcpkms.URLOpener{Client: client}
	}
	keeper, err := opener.OpenKeeperURL(ctx, u)
	if err != nil {
		return nil, err
	}
	key, err := keeper.Decrypt(ctx, e.Key)
	return key, errors.Join(err, keeper.Close())
}
