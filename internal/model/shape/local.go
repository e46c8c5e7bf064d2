package shape

import (
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// The Kubernetes types that install a Helm chart. A Release leaves that to Helm, and a Chart makes each object a child.
const (
	ReleaseToken = "kubernetes:helm.sh/v3:Release"
	ChartToken   = "kubernetes:helm.sh/v4:Chart"
)

// pathProperties are those by which a type names what its provider reads from disk. No schema says that.
var pathProperties = map[string]string{
	ReleaseToken:                        "chart",
	ChartToken:                          "chart",
	"kubernetes:yaml/v2:ConfigFile":     "file",
	"kubernetes:yaml/v2:ConfigGroup":    "files",
	"kubernetes:kustomize/v2:Directory": "directory",
}

// LocalPaths are the files, folders and patterns that a resource's provider may read, written-out assets among them.
// A relative one starts at the platform's folder. The name of a chart in a repository may be listed too: no file has it.
func LocalPaths(token string, properties value.Value) (paths []string) {
	add := func(v value.Value) {
		if text := v.Text(); text != "" && !strings.Contains(text, "://") {
			paths = append(paths, text)
		}
	}
	if name, ok := pathProperties[token]; ok && properties.Get("repositoryOpts").Get("repo").IsNull() {
		for _, path := range append(properties.Get(name).Items(), properties.Get(name)) {
			add(path)
		}
	}
	if properties.Holds(value.Value.LooksSpecial) {
		properties.Visit(func(_ value.Path, part value.Value) bool {
			if _, copied := part.CopiedFrom(); part.LooksSpecial() && !copied {
				add(part.Get("path"))
			}
			return true
		})
	}
	return paths
}

// SecretValueFiles are the secret assets among the values files of a Helm chart.
func SecretValueFiles(token string, properties value.Value) (files []value.Value) {
	if token != ReleaseToken && token != ChartToken {
		return nil
	}
	for _, file := range properties.Get("valueYamlFiles").Items() {
		if file.IsAsset() && file.IsSecret() {
			files = append(files, file)
		}
	}
	return files
}

// WithSecretValues makes a Release's `values` secret if one of its values files is. The provider merges the files
// into them, and marks only what was sent secret under that name.
func WithSecretValues(release value.Value) value.Value {
	if len(SecretValueFiles(ReleaseToken, release)) == 0 {
		return release
	}
	values := release.Get("values")
	if values.IsNull() {
		values = value.Map(nil)
	}
	return release.WithFields(map[string]value.Value{"values": values.Secret()})
}
