package shape

import "strings"

// Plugin says more of the program that serves a package than its version. A nil *Plugin is one of Pulumi's own.
type Plugin struct {
	// Name is set where Parameters make the package out of a plugin.
	Name       string
	Parameters []string
	// DownloadURL is where its releases are, and Checksums has the SHA-256 of each, by OS-ARCH.
	DownloadURL string
	Checksums   map[string][]byte
}

// PathsAmong gives what a plugin may take for a path among its parameters: each word, or the value of --flag=value.
func PathsAmong(parameters []string) (paths []string) {
	for _, word := range parameters {
		if strings.HasPrefix(word, "-") {
			_, word, _ = strings.Cut(word, "=")
		}
		if word != "" {
			paths = append(paths, word)
		}
	}
	return paths
}
