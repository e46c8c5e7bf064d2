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
	parts := append([]string{spec.Name, fmt.Sprint(spec.Version), path, fileStamp(path)}, os.Environ()...)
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
func configDigest(root string, config sdkproperty.Map) digest {
	var parts []string
	files := loginFiles()
	for key, v := range config.AllStable() {
		text := settingText(v)
		var setting any
		if json.Unmarshal([]byte(text), &setting) != nil {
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
		parts = append(parts, fileStamp(name))
	}
	return digestOf(parts...)
}

// settingText is a setting as Pulumi's protocol writes it. The bridge answers a check with that text in place of
// each value, which is still the same config.
func settingText(v sdkproperty.Value) string {
	if v.IsString() {
		return v.AsString()
	}
	return asJSON(plain(v))
}

// unchanged says whether a config is the one that was checked before, with nothing in it newly secret.
func unchanged(checked, config sdkproperty.Map) bool {
	for key, v := range config.All() {
		old, had := checked.GetOk(key)
		if !had || settingText(old) != settingText(v) || v.HasSecrets() && !old.IsSecret() {
			return false
		}
	}
	return config.Len() > 0 && config.Len() == checked.Len()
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

// fileStamp changes with the file at a path, and is empty if there is none. A login that is written again
// as it was keeps its stamp. Anything larger, such as the system's certificates, is not worth reading for each run.
func fileStamp(path string) string {
	const small = 32 << 10
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return ""
	case info.Size() > small:
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	content, _ := os.ReadFile(path) // What platc cannot read, the provider cannot either.
	return fmt.Sprintf("%x", sha256.Sum256(content))
}
