package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A platform is made of these and of scalars. Each time it is written, maps and bags are shuffled.
type (
	yamlMap map[string]any
	// yamlBag is a list whose order must mean nothing.
	yamlBag []any
)

func TestPlanIsEmptyAfterReordering(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s, random := newSandbox(t), rand.New(rand.NewPCG(seed, 0))
			components, user := shufflablePlatform(random)
			seen := map[string]bool{s.writeShuffled(random, components, user): true}
			s.exits(0, "apply", "u/dev", "--yes")
			for range 4 {
				text := s.writeShuffled(random, components, user)
				if seen[text] {
					t.Fatalf("nothing was reordered:\n%s", text)
				}
				seen[text] = true
				t.Log(text)
				s.exits(0, "plan", "--exit-code")
			}

			// A real change among all that reordering still shows.
			user["vars"] = yamlMap{"tags": yamlMap{"team": "other"}}
			s.writeShuffled(random, components, user)
			s.exits(2, "plan", "--exit-code")
		})
	}
}

// shufflablePlatform has components that read each other both ways: a resource reads only from lower tiers.
func shufflablePlatform(random *rand.Rand) (components, user yamlMap) {
	const tiers = 3
	names := []string{"alpha", "beta", "gamma", "delta"}[:2+random.IntN(3)]
	components = yamlMap{}
	var orders yamlBag
	for _, name := range names {
		resources, outputs := yamlMap{}, yamlMap{}
		var earlier yamlBag
		for tier := range tiers {
			own := fmt.Sprint("tier", tier)
			environment := yamlMap{"TAGS": "${vars.tags.map(k, k).join(',')}", "SIZES": "${toJson(params.sizes)}", "KEY": "${secret('key')}"}
			if other := names[random.IntN(len(names))]; tier > 0 && other != name {
				environment["OTHER"] = fmt.Sprintf("${components.%s.tier%d}", other, random.IntN(tier))
			}
			resource := yamlMap{"type": "platc:Command", "dependsOn": slices.Clone(earlier), "properties": yamlMap{
				"create": `echo "$TAGS $SIZES $OTHER"`, "delete": "exit 0", "environment": environment,
			}}
			if random.IntN(3) == 0 {
				resource["wait"] = yamlMap{"afterCreate": "1ms", "beforeDelete": "1ms"}
			}
			resources[own], outputs[own], earlier = resource, "${resources."+own+".stdout}", append(earlier, own)
		}
		resources["many"] = yamlMap{
			"type": "platc:Random", "serial": random.IntN(2) == 0, "dependsOn": earlier, "ignoreChanges": yamlBag{"alphabet", "triggers"},
			"forEach":    yamlMap{"zone": yamlBag{"a", "b"}, "size": "${params.sizes}"},
			"properties": yamlMap{"length": "${each.size.value}"},
		}
		components[name] = yamlMap{
			"params":    yamlMap{"sizes": yamlMap{"type": "object"}, "unused": yamlMap{"type": "integer", "default": 1}},
			"resources": resources, "outputs": outputs,
		}
		orders = append(orders, yamlMap{name: yamlMap{"unused": 2, "sizes": yamlMap{"small": 1 + random.IntN(9), "large": 20}}})
	}
	return components, yamlMap{"components": orders}
}

// writeShuffled puts each definition in platform.yaml, or in a .yaml or .yml file of its own. It gives all of the text.
func (s *sandbox) writeShuffled(random *rand.Rand, components, user yamlMap) string {
	var all strings.Builder
	write := func(name string, data any) {
		text := shuffledYAML(random, data) + "\n"
		s.write(name, text)
		all.WriteString(name + ": " + text)
	}
	scatter := func(folder string, definitions yamlMap) yamlMap {
		if err := os.RemoveAll(filepath.Join(s.dir, folder)); err != nil {
			s.t.Fatal(err)
		}
		inline := yamlMap{}
		for _, name := range slices.Sorted(maps.Keys(definitions)) {
			if extension := []string{"", ".yaml", ".yml"}[random.IntN(3)]; extension != "" {
				write(folder+"/"+name+extension, definitions[name])
			} else {
				inline[name] = definitions[name]
			}
		}
		return inline
	}
	write("platform.yaml", yamlMap{
		"name": "shuffled", "stages": yamlBag{"dev"}, "userVars": yamlBag{"tags"},
		"vars":       yamlMap{"tags": yamlMap{"team": "a", "cost": "b", "owner": "c"}},
		"components": scatter("components", components), "users": scatter("users", yamlMap{"u": user}),
	})
	return all.String()
}

func shuffledYAML(random *rand.Rand, data any) string {
	var parts []string
	shuffled := func() string {
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return strings.Join(parts, ", ")
	}
	switch data := data.(type) {
	case yamlMap:
		for _, key := range slices.Sorted(maps.Keys(data)) {
			parts = append(parts, key+": "+shuffledYAML(random, data[key]))
		}
		return "{" + shuffled() + "}"
	case yamlBag:
		for _, item := range data {
			parts = append(parts, shuffledYAML(random, item))
		}
		return "[" + shuffled() + "]"
	}
	return fmt.Sprintf("%#v", data)
}
