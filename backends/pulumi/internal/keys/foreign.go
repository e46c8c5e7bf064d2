package keys

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// OfType opens the secrets of a state that is not the platform's, with whichever key that state names.
// It makes a Ring a secrets.Provider.
func (r *Ring) OfType(ctx context.Context, typ string, state json.RawMessage) (secrets.Manager, error) {
	need := Need{Provider: typ, Stored: &apitype.SecretsProvidersV1{Type: typ, State: state}}
	if typ == cloud.Type {
		var e envelope
		if err := json.Unmarshal(state, &e); err != nil {
			return nil, fmt.Errorf("its secrets provider is damaged: %w", err)
		}
		need.Provider = e.URL
	}
	if need.Check() != nil {
		return nil, fmt.Errorf("platc does not know its secrets provider, %s", shown(need.Provider))
	}
	return r.Manager(ctx, need)
}
