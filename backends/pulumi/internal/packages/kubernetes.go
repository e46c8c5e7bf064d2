package packages

import (
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/shape"
)

// customToken is kubernetes:GROUP/VERSION:KIND. A custom group must hold a dot.
var customToken = regexp.MustCompile(`^kubernetes:(([a-z0-9-]+(?:\.[a-z0-9-]+)+)/v[a-z0-9]+):([A-Z][A-Za-z0-9]*)$`)

// addCustomResources describes the kinds that a cluster's custom resource
// definitions add. The Kubernetes provider manages them, but its schema cannot
// list them, so only the cluster checks what they have besides their metadata.
// In a group that the schema has, an unknown kind stays a mistake.
func addCustomResources(pkg *shape.Package, tokens []string) {
	for _, token := range tokens {
		parts := customToken.FindStringSubmatch(token)
		if parts == nil || pkg.Name != "kubernetes" {
			continue
		}
		apiVersion, group, kind := parts[1], parts[2], parts[3]
		if slices.ContainsFunc(pkg.ResourceNames, func(known string) bool { return strings.HasPrefix(known, "kubernetes:"+group+"/") }) {
			continue
		}
		pkg.Resources[token] = &shape.Resource{Token: token, Inputs: &shape.Type{Kind: shape.Object, Open: true, Fields: map[string]*shape.Type{
			"apiVersion": {Kind: shape.String, Const: apiVersion},
			"kind":       {Kind: shape.String, Const: kind},
			"metadata":   customMetadata(),
		}}}
	}
}

// customMetadata names the fields that must be text, however YAML would read them.
func customMetadata() *shape.Type {
	text := &shape.Type{Kind: shape.String}
	texts := &shape.Type{Kind: shape.Map, Elem: text}
	return &shape.Type{Kind: shape.Object, Open: true, Fields: map[string]*shape.Type{
		"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
	}}
}
