package spec

import (
	"testing"
	"testing/fstest"
)

func TestSubfoldersThatLookLikeOurs(t *testing.T) {
	for _, c := range []struct {
		file, text string
		warns      bool
	}{
		{"components/data/db.yaml", "resources: {a: {type: 'platc:Random'}}", true},
		{"components/data/deep/er/db.YML", "outputs: {a: 1}", true},
		{"components/data/typo.yaml", "resources: {a: {type: 'platc:Random', propertis: {}}}", true},
		{"users/team/shop.yaml", "components: [db]", true},
		{"users/team/shop.yaml", "\ufeffstages:\r\n  dev: {components: [db]}\r\n", true},

		{"components/.old/db.yaml", "outputs: {a: 1}", false},
		{"components/data/db.yaml.bak", "outputs: {a: 1}", false},
		{"components/data/empty.yaml", "{}", false},
		{"components/data/list.yaml", "[a]", false},
		{"components/chart/Chart.yaml", "{name: web, description: A chart.}", false},
		{"components/chart/values.yaml", "resources: {limits: {cpu: 1}}", false},
		{"components/chart/templates/a.yaml", "{{- if .Values.a }}\nkind: A\n{{- end }}", false},
		{"components/base/kustomization.yaml", "resources: [a.yaml]", false},
		{"users/base/kustomization.yaml", "components: [../a]", false},
	} {
		p, problems := Load(Source{FS: fstest.MapFS{"platform.yaml": {Data: []byte("stages: [dev]")}, c.file: {Data: []byte(c.text)}}})
		warned := len(problems) == 1 && problems[0].Warning && problems[0].Code == codeIgnoredFolder && problems[0].At.File == c.file
		if warned != c.warns || !warned && len(problems) > 0 || p.Broken || len(p.Components)+len(p.Users) > 0 {
			t.Errorf("%s: a warning should be %v, and nothing read: %v", c.file, c.warns, problems)
		}
	}
}

func TestSubfolderOfProposedOrders(t *testing.T) {
	order := &fstest.MapFile{Data: []byte("components: []")}
	_, problems := Load(Source{
		FS:     fstest.MapFS{"platform.yaml": {Data: []byte("stages: [dev]")}, "users/unread/a.yaml": order},
		Orders: fstest.MapFS{"a.yaml": order, "team/b.yaml": order, "team/c.yaml": order}, OrdersDir: "pr",
	})
	if len(problems) != 1 || problems[0].At.File != "pr/team/b.yaml" {
		t.Errorf("want one warning, of pr/team/b.yaml: %v", problems)
	}
}
