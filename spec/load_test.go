package spec

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/internal/model/diag"
)

const (
	platformFile  = "platform.yaml"
	componentFile = "components/db.yaml"
	userFile      = "users/ann.yaml"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	out := fstest.MapFS{}
	for name, text := range f {
		out[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return out
}

// load supplies a platform.yaml unless the test has its own.
func load(f files) (*Platform, diag.List) {
	if _, ok := f[platformFile]; !ok {
		f[platformFile] = "stages: [dev, prod]\n"
	}
	return Load(Source{FS: f.fs()})
}

func mustLoad(t testing.TB, f files) *Platform {
	t.Helper()
	p, problems := load(f)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// outline lists the components and the users, with ! after those that are broken.
func outline(p *Platform) string {
	var words []string
	mark := map[bool]string{true: "!"}
	for _, c := range p.Components {
		words = append(words, c.Name.Text+mark[c.Broken])
	}
	words = append(words, "|")
	for _, u := range p.Users {
		words = append(words, u.Name.Text+mark[u.Broken])
	}
	return strings.Join(words, " ")
}

// dump lists everything that is set in a definition, one `path = value` a line, without places.
func dump(path string, v reflect.Value) (lines []string) {
	if v.IsZero() {
		return nil
	}
	switch v := v.Interface().(type) {
	case diag.Span:
		return nil
	case *Node:
		return []string{fmt.Sprintf("%s = %v", path, v.Data())}
	case Field:
		return []string{fmt.Sprintf("%s = %s: %v", path, v.Text, v.Value.Data())}
	case Name:
		return []string{path + " = " + v.Text}
	case string, bool:
		return []string{fmt.Sprintf("%s = %v", path, v)}
	}
	if v = reflect.Indirect(v); v.Kind() == reflect.Slice {
		for i := range v.Len() {
			lines = append(lines, dump(fmt.Sprintf("%s[%d]", path, i), v.Index(i))...)
		}
		return lines
	}
	for field, inner := range v.Fields() {
		if field.IsExported() {
			lines = append(lines, dump(path+"."+field.Name, inner)...)
		}
	}
	return lines
}

func dumped(definition any) string {
	return strings.Join(dump("", reflect.ValueOf(definition)), "\n") + "\n"
}

func fullPlatform(t *testing.T, rewrite func(name, text string) (string, string)) (*Platform, diag.List) {
	t.Helper()
	f := files{}
	for _, name := range []string{platformFile, "components/store.yaml", "users/shop.yaml"} {
		content, err := os.ReadFile("testdata/full/" + name)
		if err != nil {
			t.Fatal(err)
		}
		name, text := rewrite(name, strings.ReplaceAll(string(content), "\r\n", "\n"))
		f[name] = text
	}
	return Load(Source{FS: f.fs()})
}

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	golden, err := os.ReadFile("testdata/full.txt")
	if err != nil {
		t.Fatal(err)
	}
	content := func(rewrite func(string) string) func(name, text string) (string, string) {
		return func(name, text string) (string, string) { return name, rewrite(text) }
	}
	encoded := func(e encoding) func(name, text string) (string, string) {
		return content(func(text string) string { return string(e.encode(text)) })
	}
	for name, rewrite := range map[string]func(name, text string) (string, string){
		"clean":            encoded(encoding{}),
		"BOM":              encoded(encoding{marks: 1}),
		"UTF-16":           encoded(encoding{binary.LittleEndian, 1}),
		"UTF-16, big":      encoded(encoding{binary.BigEndian, 1}),
		"UTF-16, no BOM":   encoded(encoding{binary.LittleEndian, 0}),
		"CRLF":             content(strings.NewReplacer("\n", "\r\n").Replace),
		"CR":               content(strings.NewReplacer("\n", "\r").Replace),
		"no last newline":  content(strings.TrimSpace),
		"document markers": content(func(text string) string { return "---\n" + text + "---\n" }),
		"version":          content(func(text string) string { return "%YAML 1.2\n---\n" + text + "...\n" }),
		".yml":             func(name, text string) (string, string) { return strings.TrimSuffix(name, "aml") + "ml", text },
	} {
		t.Run(name, func(t *testing.T) {
			p, problems := fullPlatform(t, rewrite)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			equal(t, dumped(p), strings.ReplaceAll(string(golden), "\r\n", "\n"))
			at := p.Users[1].Project.At
			line, _ := p.Line(at.File, at.Line)
			equal(t, line[at.Col-1:][:at.Len], "old-shop")
		})
	}
}

func TestAFolderMayHaveSpacesAndAccents(t *testing.T) {
	dir := t.TempDir() + "/mon café [1]"
	if err := os.CopyFS(dir, os.DirFS("testdata/full")); err != nil {
		t.Fatal(err)
	}
	p, problems := Load(Source{FS: os.DirFS(dir)})
	equal(t, len(problems), 0)
	equal(t, outline(p), "network store | guest shop")
}

func TestShortFormsMeanTheLongOnes(t *testing.T) {
	for _, c := range []struct{ file, short, long string }{
		{userFile, "components:\n  - db:\n", "components: [{component: db, name: db, params: {}}]"},
		{userFile, "components: db", "components: [db]"},
		{userFile, "components:\n", "components: []"},
		{userFile, "stages: [dev]", "project: ann\nstages: {dev: {}}"},
		{componentFile, "requires: net\nwait: {afterCreate: 1s}", "requires: [net]\nwait: {afterCreate: {delay: 1s}}"},
		{componentFile, resource + "    dependsOn: b\n    protect: yes\n    serial: Off", resource + "    dependsOn: [b]\n    protect: true\n    serial: false"},
		{componentFile, "outputs: {a: [1]}", "outputs: {a: {value: [1], public: no}}"},
		{
			componentFile,
			"x-a: &a {p: 1, q: 1}\nx-b: &b {q: 2, r: 2, s: 2}\nlocals: {o: 0, <<: [*a, *b], s: *a}",
			"locals: {o: 0, p: 1, q: 1, r: 2, s: {p: 1, q: 1}}",
		},
	} {
		equal(t, dumped(mustLoad(t, files{c.file: c.short})), dumped(mustLoad(t, files{c.file: c.long})))
	}
}

func TestAnEmptyListIsNotTheDefault(t *testing.T) {
	p := mustLoad(t, files{componentFile: "allowedUsers: []", userFile: "stages: []"})
	if p.Components[0].AllowedUsers == nil || p.Users[0].Stages == nil {
		t.Error("an empty list reads as everyone, or as every stage")
	}
}

func TestLeftoversAreIgnored(t *testing.T) {
	f := files{userFile: "components: []"}
	for _, name := range []string{"ann.yaml~", ".#ann.yaml", "#ann.yaml#", ".ann.yaml.swp", "._ann.yaml", "ann.yaml.orig", "README.md", "old/bob.yaml"} {
		f["users/"+name] = "[not yaml"
	}
	equal(t, outline(mustLoad(t, f)), "| ann")
}

func TestANameIsDefinedOnce(t *testing.T) {
	p, problems := load(files{
		platformFile: "stages: dev\ncomponents: {db: {}}", "platform.yml": "stages: dev",
		componentFile: "{}", userFile: "{}", "users/ann.yml": "{}",
	})
	equal(t, outline(p), "db! | ann!")
	equal(t, len(problems), 3)
	for _, d := range problems {
		equal(t, d.Code, codeDuplicate)
		equal(t, len(d.Notes), 1)
	}
}

func TestOrdersReplaceBothKindsOfUser(t *testing.T) {
	trusted := files{platformFile: "stages: dev\nusers: {inline: {}}", userFile: "{}"}.fs()
	orders := files{"bob.yaml": "components: []"}.fs()
	orders["leak.yaml"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("bob.yaml")}
	p, problems := Load(Source{FS: trusted, Orders: orders, OrdersDir: "../pr/users"})
	equal(t, outline(p), "| bob leak!")
	equal(t, p.Users[0].Name.At.File, "../pr/users/bob.yaml")
	if len(problems) != 1 || problems[0].Code != codeUnreadable {
		t.Errorf("a link among untrusted orders should be refused: %v", problems)
	}
}

func TestWhatIsMissingDoesNotReadAsEmpty(t *testing.T) {
	missing := os.DirFS(t.TempDir() + "/missing")
	for _, src := range []Source{{FS: missing}, {FS: files{platformFile: "stages: dev"}.fs(), Orders: missing, OrdersDir: "pr"}} {
		if p, problems := Load(src); !p.Broken || len(problems) != 1 || problems[0].Code != codeUnreadable {
			t.Errorf("broken %v, problems %v", p.Broken, problems)
		}
	}
}

func TestLinesHideTheValuesOfSecretParams(t *testing.T) {
	p := mustLoad(t, files{
		componentFile: "params: {key: {secret: true, default: canary}, size: {default: 1}}",
		userFile: `components: [{component: db, name: two, params: {size: 3, key: "can\x61ry"}}]
stages: {dev: {components: [two: {key: [canary]}]}, prod: {components: [two: {key: "${vars.k}"}]}}`,
	})
	line := func(file string, n int) string { text, _ := p.Line(file, n); return text }
	equal(t, line(componentFile, 1), "params: {key: {secret: true, default: ******}, size: {default: 1}}")
	equal(t, line(userFile, 1), `components: [{component: db, name: two, params: {size: 3, key: "*********"}}]`)
	equal(t, line(userFile, 2), `stages: {dev: {components: [two: {key: [******]}]}, prod: {components: [two: {key: "${vars.k}"}]}}`)
	equal(t, p.Users[0].Orders[0].Params[1].Value.Value.Text(), "canary")
}

func TestLimits(t *testing.T) {
	bomb := func(first, use string, levels int) string {
		text := "x-0: &a0 " + first + "\n"
		for i := 1; i <= levels; i++ {
			text += fmt.Sprintf("x-%d: &a%[1]d ", i) + strings.ReplaceAll(use, "*", fmt.Sprintf("*a%d", i-1)) + "\n"
		}
		return text
	}
	nested := func(depth int) string { return "x-a: " + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) }
	tenfold := "[" + strings.Repeat("*, ", 10) + "]"
	for name, c := range map[string]struct{ text, says string }{
		"size":              {"#" + strings.Repeat(" ", maxFileSize), "10 MiB"},
		"depth":             {nested(maxDepth + 1), "100 levels"},
		"the parser's":      {nested(20_000), "100 levels"},
		"depth by aliases":  {bomb("x", "[*]", maxDepth), "100 levels"},
		"aliases":           {bomb("x", tenfold, 30), "1,000,000 nodes"},
		"merges":            {bomb("{k: v}", "{<<: "+tenfold+"}", 30), "1,000,000 nodes"},
		"text":              {bomb(strings.Repeat("x", 20_000), tenfold, 4), "100 MiB"},
		"depth at limit":    {nested(maxDepth), ""},
		"aliases below one": {bomb("x", tenfold, 5), ""},
	} {
		// An order's aliases meet a lower limit first.
		_, _, problems := parse("f", []byte(c.text))
		if _, asOrder := load(files{userFile: c.text}); len(asOrder) != len(problems) {
			t.Errorf("%s, as an order: got %v", name, asOrder)
		}
		refused := len(problems) == 1 && problems[0].Code == codeTooLarge && strings.Contains(problems[0].Message, c.says)
		if c.says == "" && len(problems) > 0 || c.says != "" && !refused {
			t.Errorf("%s: got %v", name, problems)
		}
	}
}

func TestTheParserIsStoppedInADenseFile(t *testing.T) {
	m := newMeter("[" + strings.Repeat("a,", 10_000) + "]")
	m.maxTokens = 100
	var data any
	if err := m.decoder.Decode(&data); err == nil || !m.exceeded {
		t.Errorf("the whole file was parsed: %v", err)
	}
}

func BenchmarkLoadUsers(b *testing.B) {
	order := "vars: {zone: east}\ncomponents:\n  - net\n  - db: {size: 20}\nstages:\n  dev: {without: [db]}\n  prod:\n    components: [logs]\n"
	for _, users := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(users), func(b *testing.B) {
			f := files{platformFile: "stages: [dev, prod]"}
			for i := range users {
				f[fmt.Sprintf("users/u%d.yaml", i)] = order
			}
			benchmarkLoad(b, f)
		})
	}
}

func BenchmarkLoadOneFile(b *testing.B) {
	for _, shape := range []struct{ name, start, entry, end string }{
		{"lines", "locals:\n", "  k%d: é ${x} # note\n", ""},
		{"one line", "locals: {", `k%d: "é ${x}", `, "}"},
	} {
		for _, entries := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(shape.name, "/", entries), func(b *testing.B) {
				parts := make([]string, entries)
				for i := range parts {
					parts[i] = fmt.Sprintf(shape.entry, i)
				}
				text := strings.Join(slices.Concat([]string{shape.start}, parts, []string{shape.end}), "")
				benchmarkLoad(b, files{platformFile: "stages: dev", componentFile: text})
			})
		}
	}
}

func benchmarkLoad(b *testing.B, f files) {
	dir := b.TempDir()
	if err := os.CopyFS(dir, f.fs()); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, problems := Load(Source{FS: os.DirFS(dir)}); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}
