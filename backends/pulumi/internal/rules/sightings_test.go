package rules

import "testing"

func TestMayBeRead(t *testing.T) {
	recorded := Object{ID: "shop/settings", Site: Site{Provider: "one", Cluster: "east"}}
	for name, test := range map[string]struct {
		read Object
		want bool
	}{
		"another provider of the cluster": {Object{ID: "shop/settings", Site: Site{Provider: "two", Cluster: "east"}}, true},
		"a provider not known yet":        {Object{ID: "shop/settings"}, true},
		"another cluster":                 {Object{ID: "shop/settings", Site: Site{Provider: "two", Cluster: "west"}}, false},
		"another id":                      {Object{ID: "search/settings", Site: recorded.Site}, false},
	} {
		if got := MayBeRead(recorded, test.read); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
