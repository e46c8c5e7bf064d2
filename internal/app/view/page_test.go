//go:build linux || darwin

package view

import (
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

const (
	visibleChanges = `[...document.querySelectorAll(".change")].filter(c => c.checkVisibility()).map(c => c.dataset.address)`
	focused        = `document.activeElement.parentElement`
)

func TestPageInChromium(t *testing.T) {
	b := newBrowser(t)
	b.run(t, "search", richPlan(t), func() {
		b.expect(visibleChanges+".length", "12")
		b.search("PUTOBJECT")
		b.expect(visibleChanges, "airflow.role")
		b.expect(`document.getElementById("shown").value`, "1 of 11 changes")
		b.search("vm disks delete")
		b.expect(visibleChanges, "vm.disks[data]")
		b.search("no such thing")
		b.expect(`document.getElementById("nothing").checkVisibility()`, "true")
		b.press("Escape")
		b.expect(visibleChanges+".length", "12")
		b.click(`.node.replace[data-address="reporting.server"]`)
		b.expect(visibleChanges, "reporting.server")
	})
	b.run(t, "filters and keys", richPlan(t), func() {
		b.press("/", "Tab", "Enter")
		b.expect(visibleChanges, "reporting.backups,vm.disks[data]")
		b.press("Tab", "Enter")
		b.expect(visibleChanges, "reporting.backups,reporting.server,vm.disks[data]")
		b.press("j", "j", "j", "j", "k")
		b.expect(focused+".dataset.address+"+focused+".open", "reporting.servertrue")
		b.press("k", "Enter")
		b.expect(focused+".dataset.address+"+focused+".open", "reporting.backupstrue")
		b.press("e")
		b.expect(`document.querySelectorAll(".change[open]").length`, "0")
	})
	b.run(t, "colour schemes", richPlan(t), func() {
		for scheme, want := range map[string]string{"light": "rgb(246, 248, 250),rgb(255, 255, 255)", "dark": "rgb(13, 17, 23),rgb(21, 27, 35)"} {
			b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
			b.expect(`[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.querySelector(".ground")).fill]`, want)
		}
	})
	b.run(t, "fleet", fleetPlan(), func() {
		b.search("user2/dev")
		b.expect(visibleChanges, "vm.disks[scratch],airflow.release")
	})
	b.run(t, "no changes", plan.New(stackOf("a/b")), func() {
		b.press("/", "j", "e")
		b.expect(`document.querySelector("main").innerText.trim()`, "No changes.")
	})
	b.run(t, "hostile text", hostilePlan(), func() {
		b.search("<img src=x")
		b.expect(visibleChanges+".length > 0", "true")
		b.expect(`[window.hit, document.querySelectorAll("img, [onerror], a:not([href^='#'])").length, document.scripts.length]`, ",0,1")
		// The policy is a second line of defence, should a script ever get in.
		b.eval(`document.body.append(Object.assign(document.createElement("script"), {text: "window.hit = 1"}))`)
		b.expect("window.hit", "undefined")
		b.problems = slices.DeleteFunc(b.problems, func(p string) bool { return strings.Contains(p, "inline script") })
	})
	b.run(t, "1000 changes", largePlan(1000), func() {
		b.expect(visibleChanges+".length", "1000")
		b.search("before-777-end")
		b.expect(`[...document.querySelectorAll(".change[open]")].map(c => c.dataset.address)`, "part15.route[key-777]")
		b.press("Escape", "e")
		b.expect(`document.querySelectorAll(".change[open]").length`, "1000")
	})
}
