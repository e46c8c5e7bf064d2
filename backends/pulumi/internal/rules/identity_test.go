package rules

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

// parse reads JSON in which the text "?" stands for an unknown value.
func parse(text string) value.Value {
	var data any
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		panic(err)
	}
	return value.From(data).Rewritten(func(part value.Value) value.Value {
		if part.Kind() == value.KindString && part.Text() == "?" {
			return value.Unknown()
		}
		return part
	})
}

func TestWhatIsSurelyOneObject(t *testing.T) {
	here, alias, elsewhere := Site{Provider: "a", Cluster: "one"}, Site{Provider: "b", Cluster: "one"}, Site{Provider: "c", Cluster: "two"}
	const v1, v2 = "kubernetes:autoscaling/v1:HorizontalPodAutoscaler", "kubernetes:autoscaling/v2:HorizontalPodAutoscaler"
	planned := func(token string, site Site, metadata string) Object {
		return Object{Type: token, Site: site, Inputs: parse(`{"metadata": ` + metadata + `}`)}
	}
	existing := func(token, id, outputs string) Object {
		return Object{Type: token, Site: Site{Provider: "a"}, ID: id, Inputs: parse(`{}`), Outputs: parse(outputs)}
	}
	scaler, space := Object{Type: v1, Site: here, ID: "default/web"}, Object{Type: "kubernetes:core/v1:Namespace", Site: here, ID: "web"}
	password := existing("random:Password", "none", `{"result": "x"}`)
	moved := password
	moved.Site.Provider = "b"
	for name, c := range map[string]struct {
		recorded, other Object
		same            bool
	}{
		"a later apiVersion":          {scaler, planned(v2, here, `{"name": "web"}`), true},
		"another provider's entry":    {scaler, planned(v1, alias, `{"name": "web", "namespace": "default"}`), true},
		"another cluster":             {scaler, planned(v1, elsewhere, `{"name": "web"}`), false},
		"another namespace":           {scaler, planned(v1, here, `{"name": "web", "namespace": "shop"}`), false},
		"an unknown namespace":        {scaler, planned(v1, here, `{"name": "web", "namespace": "?"}`), false},
		"an unknown provider":         {scaler, planned(v1, Site{}, `{"name": "web"}`), false},
		"another group":               {scaler, planned("kubernetes:example.com/v1:HorizontalPodAutoscaler", here, `{"name": "web"}`), false},
		"a patch":                     {scaler, planned(v1+"Patch", here, `{"name": "web"}`), false},
		"a kind without a namespace":  {space, planned(space.Type, here, `{"name": "web", "namespace": "ignored"}`), true},
		"an alias":                    {existing("aws:BucketV2", "logs", `{"a": 1}`), existing("aws:Bucket", "logs", `{"b": 2}`), true},
		"an alias with another id":    {existing("aws:BucketV2", "logs", `{}`), existing("aws:Bucket", "data", `{}`), false},
		"a part with its owner's id":  {existing("aws:Versioning", "logs", `{}`), existing("aws:Bucket", "logs", `{}`), false},
		"equal in all":                {password, password, true},
		"equal but for the provider":  {password, moved, false},
		"equal only in the id":        {password, existing("random:Password", "none", `{"result": "y"}`), false},
		"equal but for being unknown": {existing("x:Y", "id", `{"a": "?"}`), existing("x:Y", "id", `{"a": "?"}`), false},
	} {
		index := NewIndex[string](func(token string) []string { return map[string][]string{"aws:Bucket": {"aws:BucketV2"}}[token] })
		index.Add("recorded", c.recorded)
		if got := index.Same("other", c.other); slices.Contains(got, "recorded") != c.same {
			t.Errorf("%s: found %q, and being the same should be %v", name, got, c.same)
		}
		reverse := NewIndex[string](func(string) []string { return nil })
		reverse.Add("other", c.other)
		if got := reverse.Same("recorded", c.recorded); IsKubernetes(c.other.Type) && slices.Contains(got, "other") != c.same {
			t.Errorf("%s, the other way round: found %q", name, got)
		}
	}
}

func TestAdoptsGoesByMoreThanTheID(t *testing.T) {
	object := func(provider, outputs string) Object {
		return Object{Type: "x:Y", Site: Site{Provider: provider}, ID: "none", Inputs: parse(`{}`), Outputs: parse(outputs)}
	}
	recorded := object("a", `{"result": "one"}`)
	for name, c := range map[string]struct {
		importID string
		found    Object
		want     Likeness
	}{
		"found by that id":       {"none", object("a", `{"result": "two"}`), Surely},
		"equal computed values":  {"one", object("a", `{"result": "one"}`), Surely},
		"other computed values":  {"two", object("a", `{"result": "two"}`), Perhaps},
		"under another provider": {"none", object("b", `{"result": "one"}`), Perhaps},
		"of another type":        {"none", Object{Type: "x:Z", Site: recorded.Site, ID: "none"}, Different},
	} {
		if got := Adopts(c.importID, c.found, recorded); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAClusterIsItsServerAndAuthority(t *testing.T) {
	kubeconfig := func(server, authority, token string) string {
		return fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: k}}], users: [{name: u, user: {token: %s}}],
  clusters: [{name: k, cluster: {server: %q, %s}}, {name: spare, cluster: {server: "https://spare.test"}}]}`, token, server, authority)
	}
	inline := func(text string) string {
		return "certificate-authority-data: " + base64.StdEncoding.EncodeToString([]byte(text))
	}
	root := t.TempDir()
	for name, text := range map[string]string{"ca.crt": "ours\n", "config": kubeconfig("https://a.test/", "certificate-authority: ca.crt", "x")} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	given := func(text string) value.Value { return value.Map(fields{"kubeconfig": value.String(text)}) }
	ours := ClusterOf(given(kubeconfig("https://a.test", inline("ours"), "x")), root, "")
	for name, c := range map[string]struct {
		config value.Value
		same   bool
	}{
		"another login":     {given(kubeconfig("https://a.test", inline("ours"), "y")), true},
		"a file":            {given("config"), true},
		"the environment's": {parse(`{}`), true},
		"another authority": {given(kubeconfig("https://a.test", inline("theirs"), "x")), false},
		"another server":    {given(kubeconfig("https://b.test", inline("ours"), "x")), false},
		"another cluster":   {parse(`{"cluster": "spare"}`), false},
		"an unknown config": {parse(`{"kubeconfig": "?"}`), false},
		"rendered files":    {parse(`{"renderYamlToDirectory": "out"}`), false},
	} {
		if got := ClusterOf(c.config, root, filepath.Join(root, "config")); (got == ours) != c.same {
			t.Errorf("%s: got %q beside %q", name, got, ours)
		}
	}
}
