package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	// fetchedModule matches the addresses that Terraform takes for a module and never for a provider.
	fetchedModule = regexp.MustCompile(`::|//|^git@|^(github\.com|bitbucket\.org)/|^\w[^/]*(/[^/]+){3}$`)
	// registryModule is NAMESPACE/NAME/SYSTEM. That is also a provider on a host with no dot in its name, so it is tried as one first.
	registryModule = regexp.MustCompile(`^[\w-]+/[\w-]+/[\w-]+$`)
	moduleFile     = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)
)

// isModule reports whether what `terraform` names is a module, and cannot be a provider.
func isModule(root, source string, pinned bool) bool {
	local := isLocal(source)
	if !local && (fetchedModule.MatchString(source) || !pinned && registryModule.MatchString(source)) {
		return true
	}
	if !filepath.IsAbs(source) {
		source = filepath.Join(root, source)
	}
	files, _ := os.ReadDir(source)
	return (local || !pinned) && slices.ContainsFunc(files, func(file os.DirEntry) bool { return moduleFile.MatchString(file.Name()) })
}

func moduleError(source string) error {
	return fmt.Errorf("%s is a Terraform module, and platc does not support those: `terraform` names a provider. "+
		"Port the module to a component, as docs/providers.md shows under \"Terraform modules\"", source)
}
