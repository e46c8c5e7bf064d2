package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/platc/platc/internal/model/addr"
)

// The types and names of platc's own entries in a stack.
const (
	RecordType      = "platc:index:Record"
	RecordName      = "record"
	NoteType        = "platc:index:Note"
	JoinType        = "platc:index:Join"
	ProxyType       = "platc:index:Proxy"
	BuiltinProvider = "platc"

	componentPrefix = "platc:component:"
	providerPrefix  = "pulumi:providers:"
	waveType        = "platc:index:Wave"
)

// Names makes the URNs of one stack.
type Names struct{ Project, Stack string }

// plainName is the logical name of an address, unless it has to be told from another. See apart.go.
func plainName(a addr.Address) string {
	name := a.Name
	if a.Component != "" {
		name = a.Component + "-" + name
	}
	exact := addr.IsLabel(name)
	if exact && !a.Keyed {
		return name
	}
	hashed := a.String()
	if exact && len(name) < addr.MaxSlug {
		hashed = a.Key
	}
	return addr.HashedLabel(name+"-"+a.Key, hashed)
}

// sightingPrefix has a space, which no logical name has.
const sightingPrefix = "read by "

// SightingName names the entry that the engine makes of an object which a lookup reads. It is no part of the stack.
func SightingName(lookup addr.Address) string {
	sum := sha256.Sum256([]byte(lookup.Key))
	return sightingPrefix + lookup.Node().String() + " " + hex.EncodeToString(sum[:8])
}

func isSighting(state *pkgresource.State) bool {
	return state.External && strings.HasPrefix(state.URN.Name(), sightingPrefix)
}

// ComponentType is the type of the entry that parents an ordered component's resources.
func ComponentType(name string) string { return componentPrefix + name }

// ProviderType is the type of a package's providers.
func ProviderType(pkg string) string { return providerPrefix + pkg }

func (n Names) urn(parent tokens.Type, typ, name string) resource.URN {
	return resource.NewURN(tokens.QName(n.Stack), tokens.PackageName(n.Project), parent, tokens.Type(typ), name)
}

// Root is the URN of the stack itself.
func (n Names) Root() resource.URN {
	return resource.DefaultRootStackURN(tokens.QName(n.Stack), tokens.PackageName(n.Project))
}

// Parent is the URN of an ordered component, or of the stack for the empty name.
func (n Names) Parent(component string) resource.URN {
	if component == "" {
		return n.Root()
	}
	return n.urn("", ComponentType(component), component)
}

// URN is the URN of a resource instance or of a provider, in a stack where no two share a logical name.
func (n Names) URN(a addr.Address, typ string) resource.URN { return n.named(a, typ, plainName(a)) }

func (n Names) named(a addr.Address, typ, name string) resource.URN {
	var parent tokens.Type
	if a.Component != "" {
		parent = tokens.Type(ComponentType(a.Component))
	}
	return n.urn(parent, typ, name)
}
