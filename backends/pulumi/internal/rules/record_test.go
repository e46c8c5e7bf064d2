package rules

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

var disks, power = addr.Address{Component: "vm", Name: "disks"}, addr.Address{Component: "vm", Name: "power"}

func set(path, text string) []compiler.Assignment {
	return []compiler.Assignment{{Path: ParsePaths([]string{path})[0], Value: parse(text)}}
}

// Releases have stored this form, so it must not change.
func TestEverySectionIsStoredAsItWasRead(t *testing.T) {
	stored := parse(`{
		"waits": {"vm": {"delay": "1m0s"}},
		"formerWaits": {"vm.disks[a]": [{"wait": {"every": "5s", "until": {"run": "true"}}, "objects": ["old"]}]},
		"during": {"vm.power": [{"delete": ["vm.disks"], "set": [{"path": "state", "value": "off"}]}]},
		"held": {"vm.power": {"original": [{"path": "state", "value": null}], "set": [{"path": "state", "value": "off"}]}},
		"late": {"vm.nic": {"given": [{"path": "tags[\"a.b\"]", "value": "X"}], "stored": [{"path": "tags[\"a.b\"]", "value": "x"}]}}
	}`).With(value.Path{{Key: "record"}}, value.String(`{"formatVersion":1,"history":{"user":"u"},"serial":{"vm.disks":true},`+
		`"owedLate":{"vm.nic":""},"charts":{"vm.agent":"ab"},"credentials":{"providers.p":true},"suspects":{"vm.ip":true},"firstRelease":"2026-01-02T03:04:05Z"}`))
	secret := ParsePaths([]string{`held["vm.power"].set[0].value`})[0]
	r, err := DecodeRecord(stored.With(secret, value.String("off").Secret()))
	if err != nil || r.Waits["vm"].Delay != time.Minute || r.Durings["vm.power"][0].Delete[0] != disks || !r.Serial["vm.disks"] {
		t.Fatalf("got %+v, %v", r, err)
	}
	again := r.Encode()
	if kept, _ := again.At(secret); !again.Equal(stored) || !kept.IsSecret() {
		t.Errorf("it is stored as %s", again)
	}
}

func TestADamagedOrNewerRecordIsRefused(t *testing.T) {
	for stored, want := range map[string]string{
		`{"record": "{"}`:                                        "damaged",
		`{"record": "{\"formatVersion\": 2}"}`:                   "newer platc",
		`{"record": "{}", "waits": {"vm": {"delay": "soon"}}}`:   "not a duration",
		`{"record": "{}", "during": {"vm": [{"delete": [""]}]}}`: "not an address",
	} {
		if _, err := DecodeRecord(parse(stored)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", stored, err)
		}
	}
	blinded := parse(`{"record": "{}"}`).With(ParsePaths([]string{"waits.vm.until"})[0], value.String("[secret]").Secret())
	if _, err := DecodeRecord(blinded); err != nil {
		t.Errorf("without its key: %v", err)
	}
}

func TestARuleOutlivesItsSpecUntilAnApplyHasEndedWithNothingDeferred(t *testing.T) {
	stop := compiler.During{Delete: []addr.Address{disks}, Set: set("state", `"off"`)}
	r := Record{}.Clone()
	r.Remember(Declared{Resources: map[addr.Address]*compiler.Resource{disks: {Serial: true}, power: {During: []compiler.During{stop}}}}, false)
	without := Declared{Resources: map[addr.Address]*compiler.Resource{disks: {}, power: {}}}
	deferred := without
	deferred.Deferred = map[addr.Address]bool{disks: true}
	for _, c := range []struct {
		declared    Declared
		final, kept bool
	}{{without, false, true}, {deferred, true, true}, {without, true, false}} {
		r.Remember(c.declared, c.final)
		if holds := r.DuringsOf(power, nil); r.Serial["vm.disks"] != c.kept || (len(holds) == 1) != c.kept {
			t.Errorf("with final %v and %d deferred: serial is %v, and during is %v", c.final, len(c.declared.Deferred), r.Serial, holds)
		}
	}
}

func TestADeclaredRuleTakesOverFromTheRecordedOne(t *testing.T) {
	nics := addr.Address{Component: "vm", Name: "nics"}
	r := Record{Durings: map[string][]During{"vm.power": {{Delete: []addr.Address{disks, nics}, Set: set("state", `"off"`)}}}}
	got := r.DuringsOf(power, []compiler.During{{Delete: []addr.Address{disks}, Set: set("state", `"paused"`)}})
	if len(got) != 2 || !slices.Equal(got[1].Delete, []addr.Address{nics}) || got[1].Set[0].Value.Text() != "off" {
		t.Errorf("got %v", got)
	}
}

func TestADoomedObjectKeepsTheWaitOfItsTime(t *testing.T) {
	about := func(id string) *compiler.Pause {
		return &compiler.Pause{Until: parse(`{"run": "drained $ID", "environment": {"ID": "` + id + `"}}`)}
	}
	r := Record{}.Clone()
	r.SetWait(disks, about("one"), nil)
	r.SetWait(disks, about("two"), []Birth{"one"})
	r.SetWait(disks, about("three"), []Birth{"one", "two"})
	for _, id := range []string{"one", "two", "three"} {
		if got := r.WaitOf(disks, Birth(id)); !SameWait(got, about(id)) {
			t.Errorf("%s waits for %v", id, got)
		}
	}
	mended := &compiler.Pause{Delay: time.Second, Until: parse(`{"run": "idle $ID", "environment": {"ID": "?"}}`)}
	if got := WaitForOldObject(about("one"), mended); got.Delay != time.Second || !got.Until.Equal(parse(`{"run": "idle $ID", "environment": {"ID": "one"}}`)) {
		t.Errorf("a mended wait is %v", got)
	}
	if r.SetWait(disks, nil, nil); len(r.Waits)+len(r.FormerWaits) > 0 {
		t.Errorf("%v and %v are left", r.Waits, r.FormerWaits)
	}
}

func TestASecondHoldStillLeadsBackToTheOriginal(t *testing.T) {
	first := Hold{}.Widened(parse(`{"state": "on", "size": 1}`), set("state", `"off"`))
	second := first.Widened(parse(`{"state": "off", "size": 1}`), set("size", `0`))
	if got := Assign(parse(`{"state": "off", "size": 0}`), second.Original); !got.Equal(parse(`{"state": "on", "size": 1}`)) {
		t.Errorf("it leads back to %s", got)
	}
}

func TestALateValueThatItsProviderRespellsSettles(t *testing.T) {
	r, late, stored := Record{}.Clone(), set("role", `"Admin"`), parse(`{"role": "admin"}`)
	if r.HasLate("a", stored, late) {
		t.Error("it has settled before it was given")
	}
	r.SetLate("a", stored, late)
	if !r.HasLate("a", stored, late) || r.HasLate("a", stored, set("role", `"Guest"`)) || r.HasLate("a", parse(`{"role": "guest"}`), late) {
		t.Errorf("it goes by %v", r.Late)
	}
}
