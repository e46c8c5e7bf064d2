package rules

import (
	"cmp"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"

	"github.com/platc/platc/internal/model/value"
)

// kubeconfig is the part of that file which says where a cluster is.
type kubeconfig struct {
	Current  string `yaml:"current-context"`
	Contexts []struct {
		Name    string
		Context struct{ Cluster string }
	}
	Clusters []struct {
		Name    string
		Cluster struct {
			Server        string
			Authority     string `yaml:"certificate-authority"`
			AuthorityData string `yaml:"certificate-authority-data"`
		}
	}
	// dir is where its relative paths start.
	dir string
}

// Renders reports whether a Kubernetes provider with this config writes files and talks to no cluster.
func Renders(config value.Value) bool { return config.Get("renderYamlToDirectory").Text() != "" }

// ClusterOf gives the server and the certificate authority that a Kubernetes provider with this config talks to,
// or nothing if that cannot be told. The provider runs in the folder root, and ambient is $KUBECONFIG.
func ClusterOf(config value.Value, root, ambient string) string {
	if !value.List(config.Get("kubeconfig"), config.Get("context"), config.Get("cluster")).Known() || Renders(config) {
		return ""
	}
	sources := filepath.SplitList(cmp.Or(ambient, "~/.kube/config"))
	if given := config.Get("kubeconfig").Text(); given != "" {
		sources = []string{given}
	}
	// Of several files, the first to set something wins.
	var files []kubeconfig
	context, cluster := config.Get("context").Text(), config.Get("cluster").Text()
	for _, source := range sources {
		file := readKubeconfig(source, root)
		files, context = append(files, file), cmp.Or(context, file.Current)
	}
	for _, file := range files {
		for _, c := range file.Contexts {
			if c.Name == context {
				cluster = cmp.Or(cluster, c.Context.Cluster)
			}
		}
	}
	for _, file := range files {
		for _, c := range file.Clusters {
			if c.Name != cluster || c.Cluster.Server == "" {
				continue
			}
			authority, _ := base64.StdEncoding.DecodeString(c.Cluster.AuthorityData)
			if len(authority) == 0 && c.Cluster.Authority != "" {
				authority, _ = os.ReadFile(within(file.dir, c.Cluster.Authority))
			}
			return strings.TrimSuffix(c.Cluster.Server, "/") + "\n" + strings.TrimSpace(string(authority))
		}
	}
	return ""
}

// readKubeconfig takes a path or the contents, as the provider does. What it cannot read has no clusters.
func readKubeconfig(source, root string) kubeconfig {
	file := kubeconfig{dir: root}
	content, err := os.ReadFile(within(root, source))
	if err == nil {
		file.dir = filepath.Dir(within(root, source))
	} else {
		content = []byte(source)
	}
	if encoding.YAML.Unmarshal(content, &file) != nil {
		return kubeconfig{}
	}
	return file
}

func within(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		dir, _ = os.UserHomeDir()
		path = rest
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
