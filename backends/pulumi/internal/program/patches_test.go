package program

import (
	"testing"

	"github.com/platc/platc/compiler"
)

func TestAChildNeverFallsBackFromADeclaredProvider(t *testing.T) {
	owner := parent{
		goal:      &Goal{Resource: &compiler.Resource{Declared: []string{"aws", "kubernetes"}}},
		providers: map[string]string{"aws": "declared"},
	}
	for _, c := range []struct {
		child, want string
		refused     bool
	}{
		{"aws:eks/cluster:Cluster", "declared", false},
		{"kubernetes:core/v1:ConfigMap", "", true},
		{"random:index/randomId:RandomId", "", false},
		{"pulumi:providers:kubernetes", "", false},
	} {
		if got, err := owner.providerOf(c.child); got != c.want || (err != nil) != c.refused {
			t.Errorf("%s gets %q, %v", c.child, got, err)
		}
	}
}
