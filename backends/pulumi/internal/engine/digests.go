package engine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"
)

// digest stands for all that reaches a provider's process, so that the pool can tell whether two runs would start the same one.
type digest [sha256.Size]byte

func digestOf(parts ...string) digest { return sha256.Sum256(fmt.Appendf(nil, "%q", parts)) }

// pluginProgram is a plugin and the way in which it is started.
type pluginProgram struct {
	id        digest
	spec      workspace.PluginDescriptor
	env       env.Env
	parameter *plugin.ParameterizeValue
}

// newPluginProgram describes the plugin that is installed at path. It gets the variables of e, laid over this process's.
func newPluginProgram(spec workspace.PluginDescriptor, path string, e env.Env) *pluginProgram {
	parts := append([]string{spec.Name, fmt.Sprint(spec.Version), path}, os.Environ()...)
	if e != nil && e.GetStore() != nil {
		parts = append(parts, fmt.Sprintf("%q", maps.Collect(e.GetStore().Values())))
	}
	return &pluginProgram{id: digestOf(parts...), spec: spec, env: e}
}

func (p pluginProgram) with(parameter *plugin.ParameterizeValue) *pluginProgram {
	p.parameter, p.id = parameter, digestOf(string(p.id[:]), parameter.Name, parameter.Version.String(), string(parameter.Value))
	return &p
}

// name is the package's.
func (p pluginProgram) name() string {
	if p.parameter != nil {
		return p.parameter.Name
	}
	return p.spec.Name
}

func (p pluginProgram) isKubernetes() bool { return p.spec.Name == "kubernetes" }

// configDigest covers a config with its credentials, and the files that a provider may read its login from.
// An apply may rewrite those, as `aws eks update-kubeconfig` does.
//
// It takes a setting as text, as Pulumi's protocol does: the bridge answers a check with JSON in place of
// each value, and that is still the same config.
func configDigest(root string, config sdkproperty.Map) digest {
	var parts []string
	files := loginFiles()
	for key, v := range config.AllStable() {
		setting := plain(v)
		text, isText := setting.(string)
		if !isText {
			text = asJSON(setting)
		} else if json.Unmarshal([]byte(text), &setting) != nil {
			setting = text
		}
		parts, files = append(parts, key, text), appendTexts(files, setting)
	}
	home, _ := os.UserHomeDir() // Without one, no file is found there.
	for _, name := range files {
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = filepath.Join(home, rest)
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(root, name)
		}
		parts = append(parts, smallFile(name))
	}
	return digestOf(parts...)
}

// checkDigest covers what the answer to a check may rest on. The name tells a default provider from a declared one.
func checkDigest(r plugin.CheckConfigRequest) digest {
	return digestOf(r.URN.Name(), fmt.Sprint(r.AllowUnknowns), r.Olds.GoString(), r.News.GoString())
}

// plain is a value as JSON data, with its secrets revealed.
func plain(v sdkproperty.Value) any {
	switch {
	case v.IsNull():
		return nil
	case v.IsBool():
		return v.AsBool()
	case v.IsNumber():
		return v.AsNumber()
	case v.IsString():
		return v.AsString()
	case v.IsArray():
		items := []any{}
		for _, item := range v.AsArray().All() {
			items = append(items, plain(item))
		}
		return items
	case v.IsMap():
		fields := map[string]any{}
		for key, field := range v.AsMap().All() {
			fields[key] = plain(field)
		}
		return fields
	case v.IsAsset():
		return v.AsAsset()
	case v.IsArchive():
		return v.AsArchive()
	case v.IsResourceReference():
		return []any{v.AsResourceReference().URN, plain(v.AsResourceReference().ID)}
	}
	return plugin.UnknownStringValue
}

func asJSON(data any) string {
	encoded, err := json.Marshal(data)
	if err != nil {
		return fmt.Sprintf("%#v", data) // It holds a number that JSON has no way to write.
	}
	return string(encoded)
}

func appendTexts(texts []string, data any) []string {
	switch data := data.(type) {
	case string:
		return append(texts, data)
	case []any:
		for _, item := range data {
			texts = appendTexts(texts, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(data)) {
			texts = appendTexts(texts, data[key])
		}
	}
	return texts
}

// namesLogin picks variables such as KUBECONFIG and GOOGLE_APPLICATION_CREDENTIALS. Others may name a log, which changes all the time.
var namesLogin = regexp.MustCompile(`(?i)CONFIG|CRED|TOKEN|CERT|KEY|PASS|AUTH|SECRET`)

// loginFiles are where providers look without being told.
func loginFiles() []string {
	files := []string{
		"~/.kube/config", "~/.aws/config", "~/.aws/credentials", "~/.azure/azureProfile.json",
		"~/.config/gcloud/application_default_credentials.json", "~/.docker/config.json", "~/.pgpass", "~/.vault-token",
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); namesLogin.MatchString(name) {
			files = append(files, filepath.SplitList(value)...)
		}
	}
	return files
}

// smallFile gives the content of a file that could hold a login, and nothing for any other path.
func smallFile(path string) string {
	const most = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > most {
		return ""
	}
	content, _ := os.ReadFile(path) // What platc cannot read, the provider cannot either.
	return string(content)
}
