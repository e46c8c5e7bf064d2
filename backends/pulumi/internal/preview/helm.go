package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// localChart is the path of the chart that these properties name, or empty if it is not on disk.
func localChart(s *stack.Stack, properties value.Value) string {
	path := properties.Get("chart").Text()
	if path == "" || !properties.Get("repositoryOpts").Get("repo").IsNull() {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Root, path)
	}
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// chartDigest covers a chart's folder or archive. It leaves out hidden folders, and with fetches what Helm downloads into it.
func chartDigest(path string, fetches bool) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	err = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(file, path))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "" && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || fetches && (name == "/Chart.lock" || strings.HasPrefix(name, "/charts/") && strings.HasSuffix(name, ".tgz")):
			return nil
		}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			linked, err := chartDigest(file, false)
			_, _ = fmt.Fprintf(sum, "%q %s\n", name, linked)
			return err
		}
		content, err := os.ReadFile(file)
		_, _ = fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(content))
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)[:6]), err
}

// chartEdited is the reason for which an entry is marked as not fully applied.
const chartEdited = "its chart was edited"

// noticeCharts makes a Helm release follow an edit to its local chart, which its provider does not look at.
// The engine updates an entry that has InitErrors whatever the provider finds, and that mark lasts until it has.
func (d *dryRun) noticeCharts() (again bool, err error) {
	for urn, goal := range d.goals {
		path := ""
		if goal.Resource.Token == shape.ReleaseToken {
			path = localChart(d.stack, goal.Sent)
		}
		if path == "" {
			continue
		}
		address := goal.Address.String()
		if d.learnt.charts[address], err = chartDigest(path, goal.Sent.Get("dependencyUpdate").AsBool()); err != nil {
			return false, &backends.Failure{Address: address, At: goal.Resource.At, Message: "reading its chart: " + err.Error()}
		}
		was, recorded := d.state.Record.Charts[address]
		if e := d.state.Existing(urn); recorded && was != d.learnt.charts[address] && e != nil && !slices.Contains(e.InitErrors, chartEdited) {
			e.InitErrors, again = append(slices.Clone(e.InitErrors), chartEdited), true
		}
	}
	return again, nil
}

// describeChart shows an edit to the chart as a change of the release.
func (f *findings) describeChart(c *change.Change) {
	if was, now := f.state.Record.Charts[c.Address], f.learnt.charts[c.Address]; was != "" && now != "" && was != now {
		c.Options = append(c.Options, plan.Diff{Path: "(chart's files)", Before: was, After: now})
		c.Reasons = c.Reasons&^change.Unfinished | change.ChartEdited
	}
}

// chartValues lays a chart's values over its values files. A file that cannot be read has failed the chart's own preview.
func chartValues(s *stack.Stack, properties value.Value) value.Value {
	values := value.Map(nil)
	for _, file := range properties.Get("valueYamlFiles").Items() {
		text := []byte(file.Get("text").Text())
		if path := file.Get("path").Text(); path != "" {
			text, _ = os.ReadFile(filepath.Join(s.Root, path))
		}
		var decoded map[string]any
		if encoding.YAML.Unmarshal(text, &decoded) == nil {
			values = value.Overlay(values, value.From(decoded))
		}
	}
	if given := properties.Get("values"); !given.IsNull() {
		return value.Overlay(values, given)
	}
	return values
}

// warnOfHooks names the hooks that a Chart leaves out. Its package does not tell of them, so the chart is rendered once more.
func (d *dryRun) warnOfHooks(ctx context.Context, goal *program.Goal) {
	if _, done := d.learnt.rendered.LoadOrStore(goal.URN, true); done {
		return
	}
	sent, repository := goal.Sent, goal.Sent.Get("repositoryOpts")
	options := map[string]value.Value{
		"chart": sent.Get("chart"), "version": sent.Get("version"), "namespace": sent.Get("namespace"), "values": chartValues(d.stack, sent),
		"release_name": value.String(cmp.Or(sent.Get("name").Text(), goal.URN.Name())), "skip_crd_rendering": value.Bool(true),
		"fetch_opts": value.Map(map[string]value.Value{
			"repo": repository.Get("repo"), "username": repository.Get("username"), "password": repository.Get("password"), "devel": sent.Get("devel"),
		}),
	}
	if path := localChart(d.stack, sent); path != "" {
		options["path"], options["chart"] = value.String(filepath.Dir(path)), value.String(filepath.Base(path))
	}
	text, _ := json.Marshal(value.Map(options).Revealed()) // It is plain data.
	arguments := value.Map(map[string]value.Value{"jsonOpts": value.String(string(text))})
	rendered, err := d.walk.Invoke(ctx, goal.Resource.Provider, "kubernetes:helm:template", arguments)

	const help = "to run them, install the chart as a " + shape.ReleaseToken + "; or declare what they make as resources"
	address, hooks := goal.Address.String(), map[string]bool{}
	for _, object := range rendered.Get("result").Items() {
		if metadata := object.Get("metadata"); !metadata.Get("annotations").Get("helm.sh/hook").IsNull() {
			hooks[object.Get("kind").Text()+" "+metadata.Get("name").Text()] = true
		}
	}
	switch {
	case err != nil:
		d.learnt.notice(plan.Warning, kindChart, address, help, "%s leaves out its chart's hooks, and platc could not tell whether there are any", address)
	case len(hooks) > 0:
		d.learnt.notice(plan.Warning, kindChart, address, help, "%s leaves out its chart's hooks: %s", address, d.report.Redactor.Text(words.Few(slices.Sorted(maps.Keys(hooks)), 10)))
	}
}

// warnOfMadeUp names a chart that gives a child other values on each run, such as a random password.
// first and second are the child's properties in two previews.
func (f *findings) warnOfMadeUp(c *change.Change, o *outcome, first, second value.Value) {
	var paths []string
	first.Visit(func(path value.Path, part value.Value) bool {
		other, _ := second.At(path)
		switch {
		case part.Equal(other):
		case !part.IsSecret() && part.Len() > 0 && part.Len() == other.Len():
			return true
		case part.Known() && path.String() != "metadata.name" && !rules.Ignored(o.last.New.IgnoreChanges, path):
			paths = append(paths, path.String())
		}
		return false
	})
	if len(paths) == 0 || !rules.IsKubernetes(c.Type) {
		return
	}
	if c.Action != plan.Create {
		c.Reasons |= change.MadeUp
	}
	ignored, _ := json.Marshal(paths) // These are only strings.
	f.learnt.notice(plan.Warning, kindChart, c.Address, fmt.Sprintf("give the chart a fixed value under `values`, as from a platc:Random; or keep the first one with "+
		"`patches: [{match: {type: %q}, ignoreChanges: %s}]`", c.Type, ignored),
		"%s never settles: its chart makes up %s of %s on each run", c.Owner, words.Few(paths, 5), c.Address)
}
