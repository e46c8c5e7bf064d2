package compiler_test

import (
	"strings"
	"testing"
)

// No stack has the component, so only the check of the catalog can find its cycles.
func TestCyclesInAComponentThatNobodyOrders(t *testing.T) {
	for triggers, cycle := range map[string]bool{
		`"${resources.y.result}"`:                                          true,
		`"${resources.y.result} (the other one)"`:                          true,
		`"https://host/?a=1&b=${resources.y.result} | tee"`:                true,
		`"${toJson(resources.y.result)}"`:                                  true,
		`"${resources.y.result + '?'}"`:                                    true,
		`"${[1].map(i, resources.y.result)}"`:                              true,
		`"${resources.y.result == '' ? 1 : 2}"`:                            true,
		`["${stage == 'dev' ? 1 : 2}", "${resources.y.result}"]`:           true,
		`"${stage == 'dev' ? resources.y.result : ''}"`:                    false,
		`"${stage == 'dev' && resources.y.result == ''}"`:                  false,
		`"${stage == 'dev' || resources.y.result == ''}"`:                  false,
		`"${{'dev': 1}[?stage].orValue(resources.y.result)}"`:              false,
		`"${{'dev': 1}[?stage].optMap(i, resources.y.result)}"`:            false,
		`"${[1].map(i, stage == 'dev', resources.y.result)}"`:              false,
		`{"${stage == 'dev' ? resources.y.result : 'key'}": "(any text)"}`: false,
	} {
		_, problems := files{"u": nothing, "a": `resources:
			  x: {type: platc:Random, properties: {triggers: ` + triggers + `}}
			  y: {type: platc:Random, dependsOn: x}`}.check()
		if cycle && (len(problems) != 1 || problems[0].Code != "cycle") || !cycle && len(problems) > 0 {
			t.Errorf("%s: a cycle should be %v, and the problems are %v", triggers, cycle, problems)
		}
	}
}

func TestOnlyACallOfSecretHidesALine(t *testing.T) {
	for properties, hidden := range map[string]bool{
		`stdin: "${user} has a secret (see the wiki)"`:           false,
		`stdin: "${user + ' has a secret (see the wiki)'}"`:      false,
		`stdin: "${usr} has a secret (see the wiki)"`:            false,
		`stdin: "${user} writes $${secret('this')}"`:             false,
		`stdin: "${each.n} is no secret (see the wiki)"`:         false,
		`delete: "echo ${HOME} has a secret (see the wiki)"`:     false,
		`stdin: "${secret(user)}"`:                               false,
		`stdin: "${secret('canary')}"`:                           true,
		`stdin: "${user}:${true ? '' : secret ('canary')}"`:      true,
		`stdin: "${secret(each.n)}"`:                             true,
		`environment: {"${secret('canary')}": x}`:                true,
		`stdin: "${nothing(secret('canary'))}"`:                  true,
		`stdin: "${secret('canary') +}"`:                         true,
		`stdin: "${secret('canary'"`:                             true,
		`stdin: "${size('a, '}') + secret('canary')}"`:           true,
		`delete: "echo ${secret('canary')}"`:                     true,
		`stdin: "${user} has a secret (see ${secret('canary')}"`: true,
	} {
		// `wrong` makes an error on the same line.
		_, problems := files{"a": "resources: {r: {type: platc:Command, forEach: {n: [a]}, properties: {create: cat, wrong: 1, " + properties + "}}}"}.check()
		if len(problems) == 0 {
			t.Errorf("%s: there is no error", properties)
		}
		for _, d := range problems {
			equal(t, properties+" hides its line", d.Conceal, hidden)
		}
	}
}

// The first release took these words for a call of secret(), and stored digests that leave them out.
func TestWordsAboutASecretKeepTheirStoredDigests(t *testing.T) {
	p := files{"a": `params: {p: {default: 1.10}, q: {default: yes}}
		resources: {r: {type: platc:Random, forEach: {n: [a]}, properties: {triggers: "${params.p}${each.n} has a secret (see the wiki)"}}}`}.program(t)
	got := []string{p.Digest(), p.KeyedDigest([]byte("key")), p.Components[0].Definition, p.Resources[at("a.r")].Definition}
	equal(t, "digests", strings.Join(got, "\n"), `cf4d6195d901bcc18524f56851b8f14de0d5721a48e2178273a13d21d02f6c9d
247331661e667d198dbfa878e07d38e18bbd7f37812c70c1831a20e734c14bf3
f71289c62fe63e60885dfa9e3ad83acf
771de0ea1894b8ed09a644af8192ac38`)
}
