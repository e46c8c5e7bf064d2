package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

// breakage is a mistake in a component that `platc check` lets through, and what a test then says.
type breakage struct{ file, old, new, says string }

// breakages has one for each test of each example.
var breakages = map[string]breakage{
	"catalog/tests/service.yaml":           {"components/service.yaml", "params.connections > 20", "params.connections > 200", "service.db/role changes in connectionLimit"},
	"catalog/tests/upgrade.yaml":           {"components/database@2.yaml", "    movedFrom: {password: password, role: role}\n", "", "service.db/password: delete"},
	"eks/tests/cluster.yaml":               {"components/eks.yaml", "dependsOn: [nodes, coredns]", "dependsOn: [nodes]", "expected: create eks.coredns, then create namespace.namespace"},
	"ingress/tests/controller.yaml":        {"components/controller.yaml", "    wait:\n      beforeDelete:\n", "    wait:\n      afterCreate:\n", "expected: beforeDelete controller.until"},
	"kubernetes/tests/ingresses.yaml":      {"components/controller.yaml", "    dependsOn: [deployment]\n", "", "they may run in either order"},
	"mutual/tests/both.yaml":               {"platform.yaml", "d: ${resources.d.stdout}", "d: d", "expected: create b.d, then create a.a"},
	"peering/tests/flip-flop.yaml":         {"components/peering-skip.yaml", ".filter(id, !(id in lookups.routed.ids))", "", "the step has no error"},
	"peering/tests/routes.yaml":            {"components/peering.yaml", "    adopt: ${each.table}_${each.cidr}\n", "", "the changes differ"},
	"platform/tests/wiring.yaml":           {"components/airflow.yaml", "principalId: ${resources.identity.result}", "principalId: ${locals.host}", "`content` of databricks.airflow-access differs"},
	"service-account/tests/cycle.yaml":     {"components/app.yaml", "    dependsOn: [account]\n", "", "then create app.workload"},
	"shared-cluster/tests/controller.yaml": {"components/controller.yaml", "beforeDelete:", "afterCreate:", "this did not happen"},
	"shared-cluster/tests/ingress.yaml":    {"components/controller.yaml", "allowedUsers: [infra]\n", "", "the step has no error"},
	"vm/tests/disks.yaml":                  {"components/vm.yaml", "- delete: [disks]", "- delete: [nics]", "expected: hold vm.power"},
}

// TestExamplesHaveTestsThatCanFail starts no server. It has the providers only for their schemas.
func TestExamplesHaveTestsThatCanFail(t *testing.T) {
	t.Parallel()
	examples := os.DirFS(filepath.Join(repo, "examples"))
	platforms, _ := fs.Glob(examples, "*/platform.yaml")
	found := 0
	for _, platform := range platforms {
		example := path.Dir(platform)
		tests, _ := fs.Glob(examples, example+"/tests/*.yaml")
		if found += len(tests); len(tests) == 0 {
			t.Errorf("examples/%s has no test", example)
		}
		for _, test := range tests {
			t.Run(test, func(t *testing.T) {
				t.Parallel()
				s, b, file := newSandbox(t), breakages[test], strings.TrimPrefix(test, example+"/")
				s.example(example)
				if settings, _ := fs.ReadFile(examples, platform); strings.Contains(string(settings), "providers:") {
					s.env = append(s.env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+testbed.BinDir(t))
				}
				s.exits(0, "test", file)

				sound, err := fs.ReadFile(examples, path.Join(example, b.file))
				if err != nil || !strings.Contains(string(sound), b.old) {
					t.Fatalf("it needs a breakage that fits its component: %v", err)
				}
				s.write(b.file, strings.Replace(string(sound), b.old, b.new, 1))
				s.exits(0, "check")
				if report, _ := s.exits(1, "test", file); !strings.Contains(report, b.says) {
					t.Errorf("with its component broken it should say %q, and says:\n%s", b.says, report)
				}
			})
		}
	}
	if found != len(breakages) {
		t.Errorf("there are %d tests, and breakages for %d", found, len(breakages))
	}
}
