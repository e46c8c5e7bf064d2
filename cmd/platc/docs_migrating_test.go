//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

const migratingPage = "docs/migrating.md"

func TestDocsMigratingFromPulumi(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"pulumi", "pulumi-resource-kubernetes", "kubectl"} {
		testbed.Program(t, name)
	}
	r := newTranscript(t, readPage(t, migratingPage))
	r.env = append(r.env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+testbed.BinDir(t),
		"KUBECONFIG="+testbed.Kubernetes(t), "PULUMI_BACKEND_URL=file://"+t.TempDir(), "PULUMI_CONFIG_PASSPHRASE=only for tests")
	sh := func(command string) string { return r.run(codeBlock{}, command) }
	const uids = `kubectl get namespaces,secrets,configmaps,deployments -A -o 'custom-columns=:.metadata.name,:.metadata.uid' | grep ^shop-`

	sh("mkdir shop platform && cd shop && old-program shop dev")
	r.env = append(r.env, "SHOP_PASSWORD="+strings.TrimSpace(sh("pulumi -C shop stack output password --show-secrets")))
	before := sh(uids)
	r.dir = filepath.Join(r.dir, "platform")
	r.followSection("From Pulumi")
	r.exits(0, "apply", "user1/dev", "--yes", "--verify")
	if after := sh(uids); after != before || strings.Count(after, "\n") != 4 {
		t.Errorf("the objects were\n%s\nand are\n%s", before, after)
	}
}
