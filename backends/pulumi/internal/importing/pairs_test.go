package importing

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

const passwordType = "random:index/password:Password"

// thing reads "NAME@PROVIDER JSON", where all but the name may be left out.
func thing(t *testing.T, text string) (name, provider string, properties value.Value) {
	t.Helper()
	name, json, _ := strings.Cut(text, " ")
	name, provider, _ = strings.Cut(name, "@")
	properties, err := value.ParseJSON(cmp.Or(json, "{}"))
	if err != nil {
		t.Fatal(err)
	}
	return name, provider, properties
}

// oldThing is named as in parent/name[key].
func oldThing(t *testing.T, text string) *candidate {
	address, provider, properties := thing(t, text)
	path, key, keyed := strings.Cut(strings.TrimSuffix(address, "]"), "[")
	names := strings.Split(path, "/")
	return candidateOf(&entry{
		address: address, parents: names[:len(names)-1], name: names[len(names)-1], key: key, keyed: keyed, provider: provider,
		object: &pkgresource.State{Type: passwordType, Inputs: property.ToMap(properties), Outputs: property.ToMap(properties)},
	})
}

func newThing(t *testing.T, text string) *opening {
	address, provider, properties := thing(t, text)
	owner, err := addr.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return openingOf(&preview.Vacancy{
		Place: ledger.Place{Owner: owner, Address: address}, URN: ledger.Names{Project: "u", Stack: "dev"}.URN(owner, passwordType),
		Properties: properties, Provider: &ledger.Entry{Place: ledger.ProviderPlace(addr.Address{Name: provider, Kind: addr.Provider})},
	}, true)
}

func TestMatching(t *testing.T) {
	type list = []string
	for name, c := range map[string]struct {
		old, new list
		want     map[string]string
	}{
		"the only two of a type":       {list{`a {"n":1}`}, list{`x.b {"n":2}`}, map[string]string{"a": "x.b"}},
		"two objects with other names": {list{`a {"name":"logs"}`}, list{`x.b {"name":"site"}`}, nil},
		"twins":                        {list{"a", "b"}, list{"x.c", "x.d"}, nil},
		"two for one address":          {list{"a", "b"}, list{"x.c"}, nil},
		"one for two addresses":        {list{"a"}, list{"x.c", "x.d"}, nil},
		"properties before names": {
			list{`a {"n":1}`, `b {"n":2}`}, list{`x.a {"n":2}`, `x.b {"n":1}`}, map[string]string{"a": "x.b", "b": "x.a"},
		},
		"the object's name before properties": {
			list{`a {"name":"one","n":1}`, `b {"name":"two","n":2}`}, list{`x.c {"name":"one","n":2}`, `x.d {"n":1}`}, map[string]string{"a": "x.c"},
		},
		"one name in two namespaces": {
			list{`a {"metadata":{"name":"db","namespace":"p"}}`, `b {"metadata":{"name":"db","namespace":"q"}}`},
			list{`x.a {"metadata":{"name":"db","namespace":"q"}}`}, map[string]string{"b": "x.a"},
		},
		"a list in another sequence": {
			list{`a {"l":[1,2]}`, `b {"l":[1,3]}`}, list{`x.c {"l":["3","1"]}`}, map[string]string{"b": "x.c"},
		},
		"other spellings": {
			list{"db_admin", "mail_admin"}, list{"x.mailAdmin", "x.db-admin"}, map[string]string{"db_admin": "x.db-admin", "mail_admin": "x.mailAdmin"},
		},
		"parents": {
			list{"prod/db/this", "prod/cache/this"}, list{"cache.password", "db.password"}, map[string]string{"prod/db/this": "db.password", "prod/cache/this": "cache.password"},
		},
		"keys, and keys in names": {
			list{"node[1]", "node-11", "node-2-5feceb11ff"}, list{"x.node[11]", "x.node[1]", "x.node[2]"},
			map[string]string{"node[1]": "x.node[1]", "node-11": "x.node[11]", "node-2-5feceb11ff": "x.node[2]"},
		},
		"providers":             {list{"a@east", "b@west"}, list{"x.c@west", "x.d@east"}, map[string]string{"a": "x.d", "b": "x.c"}},
		"clues that contradict": {list{"db/reader"}, list{"db.writer", "cache.reader"}, nil},
		"a key that is only left over": {
			list{"login[a]", "login[b]"}, list{"x.login[a]", "x.login[c]"}, map[string]string{"login[a]": "x.login[a]"},
		},
		"a name that is only left over": {
			list{"login-ann", "login-bob"}, list{"x.login[ann]", "x.login[cy]"}, map[string]string{"login-ann": "x.login[ann]"},
		},
		"a key that is only left over for a name": {
			list{"login[ann]", "login[bob]"}, list{"x.annLogin", "x.cyLogin"}, map[string]string{"login[ann]": "x.annLogin"},
		},
		"a default that is spelt out": {list{`a {"n":1,"on":true}`}, list{`x.b {"n":1}`, `x.c {"n":1,"on":true}`}, nil},
		"one that has more than the other": {
			list{`a {"n":1,"on":true}`, `b {"n":1}`}, list{`x.c {"n":1}`, `x.d {"n":1,"on":true}`}, map[string]string{"a": "x.d", "b": "x.c"},
		},
		"a slip that makes one look like its neighbour": {
			list{`db {"length":16}`}, list{`x.db {"length":61}`, `x.cache {"length":16}`}, nil,
		},
	} {
		// The sequence of neither side may decide anything.
		for range 20 {
			var free []*candidate
			var openings []*opening
			for _, i := range rand.Perm(len(c.old)) {
				free = append(free, oldThing(t, c.old[i]))
			}
			for _, i := range rand.Perm(len(c.new)) {
				openings = append(openings, newThing(t, c.new[i]))
			}
			got := map[string]string{}
			contest := newContest(free, nil, openings, func(was, now string) bool { return was == now })
			for _, p := range contest.decide(nil) {
				got[p.old.address] = p.new.Address
			}
			if !maps.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
				break
			}
		}
	}
}
