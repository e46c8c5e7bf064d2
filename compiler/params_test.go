package compiler_test

import (
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

// Each row is a schema, what the order gives (nothing for -), an expression on the param p, and its result or part of what is said.
const paramCases = `
	{type: integer, format: int32, x-a: {default: '${no}', b: 1}} | 2147483647 | P | 2147483647
	{type: integer, format: int32}                 | 2147483648 | P | [bad-param]…from -2147483648 to 2147483647
	{type: integer, format: uint32}                | -1         | P | [bad-param]…from 0 to
	{type: string, format: byte}                   | a b        | P | [bad-param]…not valid byte
	{type: string, format: int33}                  | a          | P | there is no format
	{type: string, xdocs: a}                       | a          | P | no keyword
	{type: string, nullable: true, example: a}     | null       | [P] | [null]
	{$defs: {s: {type: string}}, properties: {a: {$ref: '#/$defs/s', default: null}}} | - | P | {"a":null}
	{$defs: {s: {type: string}}, properties: {a: {$ref: '#/$defs/s'}}} | {a: null} | P | [bad-param]
	{properties: {a: {type: object, default: see above}, b: {type: string, default: 1}}} | - | P.b | a.yaml:1 [bad-schema]…not filled in…(warning)
	{properties: {a: {type: string, minLength: 1, default: ''}}} | {} | P | [bad-param]…minLength

	{type: string, format: email}                  | "@example.com"  | P | no name before an @…(warning)
	{type: string, format: email}                  | '"a b"@c.org'   | P | holds ' '…(warning)
	{items: {anyOf: [format: email, format: uri]}} | ["a~b@c.org"]   | P | p[0]…holds '~'…(warning)
	{type: string, format: uri}                    | https://a/b c   | P | holds ' '…(warning)
	{type: string, format: uri, secret: true}      | https://a/~b~   | 1 | does not look like one…(warning)
	{type: string, format: uri}                    | https://a/b?c=d%20e | P | "https://a/b?c=d%20e"

	{allOf: [{type: integer, default: 2}]}                     | - | P | 2
	{anyOf: [{type: integer, default: 2}, type: string]}       | - | P | 2
	{allOf: [{minimum: 3, default: 2}]}                        | - | P | [missing-param]
	{allOf: [{minimum: 3, default: 2}]}                        | 4 | P | 4
	{anyOf: [type: boolean, {type: string, enum: [auto]}]}     | yes | P | true
	{oneOf: [DB, QUEUE]}          | {kind: db, version: 1.10, tls: yes} | [P, P.port] | [{"kind":"db","tls":true,"version":"1.10"},5432]
	{items: {anyOf: [DB, QUEUE]}} | [kind: queue, kind: db]             | P.map(x, x.port) | [5672,5432]
	{allOf: [oneOf: [DB, QUEUE]]} | {kind: db, version: 9}              | [P.version, P.backup.days] | ["9",7]
	{oneOf: [DB, QUEUE]}          | {kind: db, port: x}                 | P | none of its alternatives…port…want integer…or…kind
	{anyOf: [{required: [a], properties: {a: {default: 1}}}]}  | {} | P | {"a":1}
	{oneOf: [{items: {properties: {a: {default: 1}}, additionalProperties: false}}, {items: {required: [b], properties: {c: {default: 1}}}}]} | [{}] | [P, P[0].a] | [[{}],1]
	{properties: {a: {oneOf: [{type: integer, default: 2}, type: string]}}} | {} | [P, P.a] | [{},2]
	{$defs: {t: {anyOf: [properties: {a: {$ref: '#/$defs/t'}, b: false}, properties: {a: {$ref: '#/$defs/t'}, b: {type: string}}]}}, $ref: '#/$defs/t'} | {a: {a: {b: 1}}} | P | {"a":{"a":{"b":"1"}}}

	{oneOf: [DB, QUEUE]} | {kind: db} | [P, has(P.port), P.?port.orValue(1), size(P), toJson(P)] | [{"kind":"db"},false,1,1,"{\"kind\":\"db\"}"]
	{anyOf: [properties: {a: {type: string}}, properties: {a: {type: integer}}]} | {a: 1} | P | {"a":1}`

var paramWords = strings.NewReplacer("~", "`", "Properties", "Properties", "P", "params.p",
	"DB", "{properties: {kind: {const: db}, version: {type: string}, tls: {type: boolean}, port: {type: integer, default: 5432}, backup: {properties: {days: {default: 7}}}}}",
	"QUEUE", "{properties: {kind: {const: queue}, port: {default: 5672}}}")

func TestParamSchemas(t *testing.T) {
	for row := range strings.Lines(paramCases) {
		cells := strings.Split(row, " | ")
		if len(cells) != 4 {
			continue
		}
		for i := range cells {
			cells[i] = paramWords.Replace(strings.TrimSpace(cells[i]))
		}
		f := files{"a": "params: {p: " + cells[0] + "}\n" + output("${"+cells[2]+"}"), "u": "components:\n- a:\n    p: " + cells[1]}
		if cells[1] == "-" {
			f["u"] = "components: [a]"
		}
		p, problems := f.check()
		if len(problems) == 0 {
			equal(t, strings.TrimSpace(row), must(p.Evaluate().Value(at("a.outputs.x"))).String(), cells[3])
			continue
		}
		for part := range strings.SplitSeq(cells[3], "…") {
			if said := spell(problems[0]); len(problems) != 1 || !strings.Contains(said, part) {
				t.Errorf("%s\n got %s, of %d", strings.TrimSpace(row), said, len(problems))
			}
		}
	}
}

func TestAlternativesOfAParamThatIsPartlyUnknown(t *testing.T) {
	f := func(given string) files {
		return files{
			"a": paramWords.Replace("params: {p: {oneOf: [DB, QUEUE]}}\n" + output("${P.port}")),
			"b": "resources: {r: {type: platc:Random}}\noutputs: {id: {value: '${resources.r.id}', public: true}}",
			"u": "components: [b, a: {p: " + given + "}]",
		}
	}
	for given, want := range map[string]string{
		"{kind: db, version: '${components.b.id}'}": "5432",
		"{kind: '${components.b.id}'}":              value.Unknown().String(),
	} {
		equal(t, given, must(f(given).program(t).Evaluate().Value(at("a.outputs.x"))).String(), want)
	}
}

func TestAnImpliedDefaultIsInTheDigest(t *testing.T) {
	digest := func(port string) string {
		return files{"a": "params: {p: {anyOf: [properties: {port: {default: " + port + "}}]}}\n" + output("${params.p.port}"), "u": "components: [a: {p: {}}]"}.program(t).Digest()
	}
	if digest("1") == digest("2") {
		t.Error("the digest does not show the new default")
	}
}

func TestLargeIntegersGoByTheSchema(t *testing.T) {
	db := func(property string) files {
		return files{"a": "resources: {r: {type: cloud:sql:Db, properties: {" + property + ": 7227701560655103597}}}"}
	}
	db("name").program(t)
	if _, problems := db("size").check(); len(problems) != 1 || !strings.Contains(problems[0].Help, "takes only a number") {
		t.Errorf("got %#v", problems)
	}
}
