package spec

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOrganizations(t *testing.T) {
	// Each gives the organization of dev and of prod, and then the problems.
	for settings, want := range map[string]string{
		"state: CLOUD, organization: acme, stages: [dev, prod]":                           "acme,acme",
		"state: CLOUD, organization: acme, stages: {dev: {}, prod: {organization: labs}}": "acme,labs",
		"state: CLOUD, organization: acme, stages: {dev: {state: 'file://s'}, prod: {}}":  ",acme",
		"organization: acme, stages: {dev: {}, prod: {state: CLOUD}}":                     ",acme",
		"state: CLOUD, stages: [dev, prod]":                                               ", warning no-organization",
		"state: CLOUD, stages: {dev: {organization: acme}, prod: {}}":                     "acme, warning no-organization",
		"state: CLOUD, stages: {dev: {organization: acme}, prod: {organization: 2024}}":   "acme,2024",
		"organization: acme, stages: [dev, prod]":                                         ", bad-value",
		"organization: acme, stages: {dev: {}, prod: {state: CLOUD, organization: labs}}": ",labs bad-value",
		"state: 's3://b', stages: {dev: {}, prod: {organization: labs}}":                  ", bad-value",
		"state: CLOUD, organization: acme/labs, stages: [dev, prod]":                      "acme/labs,acme/labs bad-name",
		"state: CLOUD, organization: '${vars.a}', stages: [dev, prod]":                    ", bad-value",
	} {
		text := "{" + strings.ReplaceAll(settings, "CLOUD", "'https://cloud.example'") + "}"
		p, problems := Load(Source{FS: fstest.MapFS{"platform.yaml": {Data: []byte(text)}}})
		_, dev := p.Store(p.Stages[0])
		_, prod := p.Store(p.Stages[1])
		got := dev.Text + "," + prod.Text
		for _, d := range problems {
			if d.Warning {
				got += " warning"
			}
			got += fmt.Sprint(" ", d.Code)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}
