package ledger

import (
	"slices"
	"testing"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// A crash leaves proxies in the stored state, so their form is spelt out here.
func TestAStoredProxyBecomesTheEdgeThatItStandsFor(t *testing.T) {
	const (
		proxy  resource.URN = "urn:pulumi:dev::u::platc:index:Proxy::0123"
		server resource.URN = "urn:pulumi:dev::u::platc:index:Command::server"
		web    resource.URN = "urn:pulumi:dev::u::platc:index:Command::web"
	)
	entry := func(urn resource.URN) *pkgresource.State { return &pkgresource.State{URN: urn, Type: urn.Type()} }
	stored, dependent := entry(proxy), entry(web)
	stored.Inputs = resource.PropertyMap{"urn": resource.NewProperty(string(server))}
	dependent.Dependencies, dependent.PropertyDependencies = []resource.URN{proxy}, map[resource.PropertyKey][]resource.URN{"host": {proxy}}

	l, err := Read(Names{Project: "u", Stack: "dev"}, &deploy.Snapshot{Resources: []*pkgresource.State{stored, dependent, entry(server)}})
	if err != nil {
		t.Fatal(err)
	}
	if len(l.Entries) != 2 || l.Entries[0].URN != server {
		t.Fatalf("want the server and then its dependent, got %d entries that start with %s", len(l.Entries), l.Entries[0].URN)
	}
	if got := l.Entries[1]; !slices.Equal(got.Dependencies, []resource.URN{server}) || !slices.Equal(got.PropertyDependencies["host"], got.Dependencies) {
		t.Errorf("it depends on %v, and its properties on %v", got.Dependencies, got.PropertyDependencies)
	}
}
