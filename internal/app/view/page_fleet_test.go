//go:build linux || darwin

package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

const (
	counted = `document.getElementById("shown").value`
	// inWindow is a function that says whether all of an element is on the screen, and clear of the bar at the top.
	inWindow = `(e => { const r = e.getBoundingClientRect(); return e.checkVisibility() && r.top >= document.querySelector(".tools").getBoundingClientRect().bottom && r.bottom <= innerHeight && r.right <= innerWidth })`
)

func showing(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())`, selector)
}

// A sought is text that a search must find in an element of some stack.
type sought struct{ Text, Selector, Stack string }

// everythingIn lists each address, value, step and notice of a plan, from the plan and not from its page.
func everythingIn(p *plan.Plan) (all []sought) {
	for _, s := range p.Stacks {
		add := func(selector string, texts ...string) {
			for _, text := range texts {
				if text = strings.TrimSpace(strings.ReplaceAll(text, "`", "")); text != "" {
					all = append(all, sought{text, selector, s.Stack})
				}
			}
		}
		add("#stacks li", s.Stack)
		add(".notice", strings.Split(s.Error, "\n")...)
		for _, n := range s.Notices {
			add(".notice", n.Address, n.Kind, n.Message, n.Help)
		}
		for _, phase := range s.Phases {
			for _, step := range phase.Steps {
				add("li.step", step.Address, step.Reason)
				add(".node:not(.unmatched)", step.Address)
			}
		}
		for _, c := range s.Components {
			for _, change := range c.Changes {
				add(".change", change.Address, change.Type, change.Cause)
				for _, d := range change.Diff {
					add(".change dt", d.Path)
					before, after := linesOf(d.Before), linesOf(d.After)
					for _, line := range slices.Concat(before, after) {
						if slices.Contains(before, line) != slices.Contains(after, line) {
							add(".change dd", line)
						}
					}
				}
			}
		}
	}
	return all
}

func linesOf(value any) []string {
	if value == nil {
		return nil
	}
	return strings.Split(fmt.Sprint(value), "\n")
}

func TestFleetPageInChromium(t *testing.T) {
	b := newBrowser(t)
	mixed := rolloutPlan(10)
	mixed.Stacks = append(mixed.Stacks, &plan.Stack{Stack: "zed/dev", Error: "reading state: access denied"})
	b.run(t, "every address and value is found", mixed, func() {
		data, err := json.Marshal(everythingIn(mixed))
		must(b.t, err)
		b.expect(`(all => all.length < 300 ? "too few" : [...Map.groupBy(all, each => each.Text)].flatMap(([text, wanted]) => {
			search.value = text;
			search.dispatchEvent(new Event("input"));
			return wanted.filter(({Selector, Stack}) => /word by word/.test(`+counted+`) || ![...document.querySelectorAll(Selector)].some(e =>
				e.checkVisibility() && e.closest("[data-stacks]").dataset.stacks.split("\n").includes(Stack))).map(each => JSON.stringify(each));
		}))(`+string(data)+`)`, "")
	})
	b.run(t, "a search narrows everything", mixed, func() {
		b.search("out/user3-prod/airflow.log")
		b.expect(counted+"+'|'+"+showing(".as")+".map(e => e.textContent)", `1 of 39 changes|In user3/prod: "out/user3-prod/airflow.log"`)
		b.expect(showing(".notice, .exception, #order, #graph, #stacks")+".length", "0")
		b.search("out/user3-test")
		b.expect(showing("#nothing")+".length", "1")
		b.search("workers: 30")
		b.expect(counted, "1 of 39 changes")
		b.search(`user7/prod "workers: 2"`)
		b.expect(counted, "1 of 39 changes, word by word")
		b.search("frozen-prod")
		b.expect(showing(".notice .stacks a")+".map(e => e.textContent)+"+showing(".change")+".length", "user9/prod0")
		b.search("stopped")
		b.expect(showing("li.step code, .node:not(.unmatched) .name")+".map(e => e.textContent)", "vm.power,~ vm.power")
		b.search("vm.part25")
		b.expect(showing("li.step code")+".map(e => e.textContent+"+inWindow+"(e))", "vm.part25true")
		b.press("Escape")
		b.expect(showing(".fold li")+".length", "0")
		b.click(".fold > summary")
		b.expect(showing(".fold li code")+".map(e => e.textContent)", "airflow.deployment,airflow.logs[user4]")
		b.search("user2/dev")
		b.expect(showing("main .entry")+".map(e => e.innerText.trim())", "user2/dev unchanged, up to date")
	})
	b.run(t, "the first match comes into view", largePlan(1000), func() {
		b.eval("scrollTo(0, 15000)")
		b.search("run new")
		b.expect(`document.querySelectorAll(".change[open]").length+"|"+`+inWindow+`(document.querySelector(".change .added"))`, "1000|true")
	})
	b.run(t, "filters count as the header does", mixed, func() {
		b.eval(`document.querySelectorAll(".card").forEach(card => card.open = false)`)
		b.click(".chip.create")
		b.expect(`document.querySelector(".chip.create").textContent+"|"+`+counted, "+ 19 to create|19 of 39 changes")
		b.expect(visibleChanges, "airflow.logs[user7],airflow.logs[‹user›]")
	})
	b.run(t, "drift is not counted as a change", richPlan(t), func() {
		b.click(".chip.update")
		b.expect(counted, "3 of 11 changes")
	})
	b.run(t, "a notice leads to its stack", fleetPlan(), func() {
		b.expect(showing("nav h2:has(.verdict), .group h2:has(.verdict)")+".map(e => e.textContent.split(' ', 2))", "user7/prod,refused,user7/prod,refused")
		b.search("Upgrade to")
		b.click(".notice:not([hidden]) .stacks a")
		b.expect(`(e => e.querySelector("h2").firstChild.data + `+inWindow+`(e.querySelector("h2")))(document.querySelector(":target"))`, "user7/prod true")
		b.click(".notice .stacks a")
		b.expect(`(e => e.querySelector("b").textContent + `+inWindow+`(e))(document.querySelector(":target"))`, "user20/devtrue")
	})
	b.run(t, "keys go on from a click", largePlan(50), func() {
		b.click(`[data-address="part12.route[key-31]"] dt`)
		b.press("j")
		b.expect(focused+".dataset.address", "part12.route[key-32]")
		b.click(`nav a[href="#c6"]`)
		b.press("j", "j")
		b.expect(focused+".dataset.address", "part5.route[key-13]")
	})
	b.run(t, "a node keeps its stack", mixed, func() {
		b.click(`[data-stacks="user4/dev"] .node[data-address="airflow.deployment"]`)
		b.expect(`document.getElementById("within").textContent+"|"+`+counted, "in user4/dev ×|1 of 39 changes")
		b.click("#within")
		b.expect(counted, "19 of 39 changes")
	})
	for name, size := range map[string][2]int{"desktop": {1280, 720}, "phone": {375, 667}} {
		b.t = t
		b.call("Emulation.setDeviceMetricsOverride", object{"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": name == "phone"}, nil)
		b.run(t, "the first screen of a "+name, rolloutPlan(100), func() {
			b.expect(showing(".exception")+".filter"+inWindow+".map(e => e.querySelector('a').textContent)", "user9/prod,user7/prod,user4/dev")
			b.expect("document.documentElement.scrollWidth <= "+fmt.Sprint(size[0]), "true")
			for _, view := range []string{"#order", "#graph"} {
				b.click(`a[href="` + view + `"]`)
				b.expect(inWindow+`(document.querySelector("`+view+` h2"))`, "true")
			}
		})
	}
}
