package addr

import "testing"

func TestAnAddressReadsBackAsItIsWritten(t *testing.T) {
	for text, want := range map[string]Address{
		"a.db/server":             {Component: "a", Name: "db/server"},
		"a.db[e.u/1]/pool/r[k]":   {Component: "a", Name: "db[e.u/1]/pool/r", Key: "k", Keyed: true},
		"a.db/params.size":        {Component: "a", Name: "db/size", Kind: Param},
		"a.db/":                   {Component: "a", Name: "db/", Kind: Whole},
		"a.db[eu] (include)":      {Component: "a", Name: "db[eu]", Kind: Whole},
		"a.db/server[k] (wait)":   {Component: "a", Name: "db/server", Key: "k", Keyed: true, Kind: Barrier},
		"a.route[10.0.0.0/8]":     {Component: "a", Name: "route", Key: "10.0.0.0/8", Keyed: true},
		"a.route[[::1]/128]":      {Component: "a", Name: "route", Key: "[::1]/128", Keyed: true},
		"a.route[a]/b]":           {Component: "a", Name: "route", Key: "a]/b", Keyed: true},
		"a.db[eu]/route[a]/b]":    {Component: "a", Name: "db[eu]/route", Key: "a]/b", Keyed: true},
		"a.db/providers.postgres": {Component: "a", Name: "db/postgres", Kind: Provider},
	} {
		if got, err := Parse(text); err != nil || got != want || want.String() != text {
			t.Errorf("%s: got %#v, %v, written as %s", text, got, err, want)
		}
	}
}

func TestOutline(t *testing.T) {
	for text, want := range map[string]string{
		"a.r":                             "a.r",
		"a.r[k]":                          "a.r[…]",
		"a.r[a]/b]":                       "a.r[…]",
		"a.db[eu]/r":                      "a.db[…]/r",
		"a.db[eu]/pool/r[k:1]":            "a.db[…]/pool/r[…]",
		"a.chart[k]/Deployment:ns/web":    "a.chart[…]",
		"a.db[eu]/chart/Deployment:web":   "a.db[…]/chart/Deployment:web",
		"a.db[eu]/chart[k]/ConfigMap:web": "a.db[…]/chart[…]",
		"providers.aws":                   "providers.aws",
	} {
		if got := Outline(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
