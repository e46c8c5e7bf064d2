package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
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
	BuiltinProvider = "platc"

	componentPrefix = "platc:component:"
	providerPrefix  = "pulumi:providers:"
	waveType        = "platc:index:Wave"
)

// maxName leaves room, in the 63 characters of a DNS label, for the suffix that providers add.
const maxName = 54

var unsafeRun = regexp.MustCompile(`[^a-z0-9]+`)

// Names makes the URNs of one stack.
type Names struct{ Project, Stack string }

// LogicalName is the name that providers see, and derive cloud names from.
func LogicalName(a addr.Address) string {
	name := a.Name
	if a.Component != "" {
		name = a.Component + "-" + name
	}
	exact := slug(name, maxName) == name
	if exact && !a.Keyed {
		return name
	}
	hashed := a.String()
	if exact && len(name) < maxName-11 {
		hashed = a.Key
	}
	sum := sha256.Sum256([]byte(hashed))
	return slug(name+"-"+a.Key, maxName-11) + "-" + hex.EncodeToString(sum[:5])
}

func slug(text string, limit int) string {
	text = strings.Trim(unsafeRun.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(text[:min(len(text), limit)], "-")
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

// URN is the URN of a resource instance or of a provider.
func (n Names) URN(a addr.Address, typ string) resource.URN {
	var parent tokens.Type
	if a.Component != "" {
		parent = tokens.Type(ComponentType(a.Component))
	}
	return n.urn(parent, typ, LogicalName(a))
}
