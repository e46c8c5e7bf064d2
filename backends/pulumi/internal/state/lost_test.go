package state

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

func testLostCheckpoint(t *testing.T, url string) {
	ref, s := Ref{"shop", "lost"}, open(t, url)
	for _, name := range []string{"older", "newest"} {
		must(t, interrupted(t, s, ref).Commit(t.Context(), deployment(name), succeeded))
	}
	key, root := stacksDir+ref.String()+".json", regexp.QuoteMeta(strings.TrimSuffix(s.place.of("x"), "x"))
	advice := regexp.MustCompile(`copy ` + root + `(\S+) to ` + root + `(\S+)`)
	for _, text := range []string{"", "{}", "null", `{"version":3,"checkpoint":{"stack":"organization/shop/lost"}}`} {
		if must(t, s.remove(t.Context(), key)); text != "" {
			must(t, s.put(t.Context(), key, []byte(text), synced))
		}
		_, err := s.Read(t.Context(), ref)
		if !errors.Is(err, ErrDamaged) || !advice.MatchString(err.Error()) {
			t.Fatalf("with %q: %v", text, err)
		}
		copying := advice.FindStringSubmatch(err.Error())
		data, err := s.objects.get(t.Context(), copying[1])
		must(t, errors.Join(err, s.put(t.Context(), copying[2], data, synced)))
		wantState(t, s, ref, "newest")
	}
	wantState(t, s, Ref{"shop", "los"}, "no stack")
}

func TestAnImportedStackIsMissedToo(t *testing.T) {
	s, imported := open(t, tempURL(t)), deployment("x")
	imported.Deployment.Resources[0].ID = "x-1"
	must(t, errors.Join(s.Write(t.Context(), prod, imported), s.remove(t.Context(), stacksDir+"shop/prod.json")))
	if _, err := s.Read(t.Context(), prod); !errors.Is(err, errLost) {
		t.Errorf("got %v", err)
	}
}

func TestEveryURNIsChecked(t *testing.T) {
	good := thing("x").URN
	for name, harm := range map[string]func(*apitype.ResourceV3){
		"":           func(r *apitype.ResourceV3) { r.Parent, r.Provider = good, string(good)+"::id" },
		"none":       func(r *apitype.ResourceV3) { r.URN = "" },
		"short":      func(r *apitype.ResourceV3) { r.URN = "urn:pulumi:prod::shop" },
		"parent":     func(r *apitype.ResourceV3) { r.Parent = "x" },
		"provider":   func(r *apitype.ResourceV3) { r.Provider = "x::id" },
		"dependency": func(r *apitype.ResourceV3) { r.Dependencies = []resource.URN{good, "x"} },
		"a property's": func(r *apitype.ResourceV3) {
			r.PropertyDependencies = map[resource.PropertyKey][]resource.URN{"p": {"x"}}
		},
		"deletedWith": func(r *apitype.ResourceV3) { r.DeletedWith = "x" },
		"replaceWith": func(r *apitype.ResourceV3) { r.ReplaceWith = []resource.URN{"x"} },
		"viewOf":      func(r *apitype.ResourceV3) { r.ViewOf = "x" },
	} {
		r := thing("y")
		harm(&r)
		for _, d := range []apitype.DeploymentV3{{Resources: []apitype.ResourceV3{r}}, {PendingOperations: []apitype.OperationV2{{Resource: r}}}} {
			if err := CheckURNs(&d); (err == nil) != (name == "") {
				t.Errorf("%q: %v", name, err)
			}
		}
	}
}
