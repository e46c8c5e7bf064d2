//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

func TestDocsMigratingFromTerraform(t *testing.T) {
	t.Parallel()
	const heading = "From Terraform or OpenTofu"
	for _, name := range []string{"tofu", "pulumi-resource-terraform-provider", "terraform-provider-postgresql", "terraform-provider-random"} {
		testbed.Program(t, name)
	}
	r, server, programs := newTranscript(t, readPage(t, migratingPage)), startPgServer(t), testbed.BinDir(t)
	r.write("tofurc", fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n    \"hashicorp/random\" = %[2]q\n  }\n}\n", pgProviderSource, programs))
	r.env = append(r.env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+programs, "TF_CLI_CONFIG_FILE="+filepath.Join(r.dir, "tofurc"),
		"PGHOST=127.0.0.1", fmt.Sprint("PGPORT=", server.port), "PGUSER=postgres", "PGSSLMODE=disable")
	r.write("platform/.keep", "")
	r.dir = filepath.Join(r.dir, "platform")
	sh := func(command string) string { return r.run(codeBlock{}, command) }
	const roles = `psql -Atc "select oid, rolname, rolpassword from pg_authid where rolname in ('mail', 'web') order by 2"`

	r.follow(r.page.blocks[slices.IndexFunc(r.page.blocks, func(b codeBlock) bool { return b.heading == heading && b.language == "hcl" })])
	sh("tofu -chdir=../shop get && tofu -chdir=../shop apply -auto-approve")
	before := sh(roles)
	r.followSection(heading)
	r.exits(0, "apply", "user1/dev", "--yes", "--verify")
	if after := sh(roles); after != before || strings.Count(after, "SCRAM") != 2 {
		t.Errorf("the roles were\n%s\nand are\n%s", before, after)
	}
	if left := sh("tofu -chdir=../shop state list"); left != "" {
		t.Errorf("the old state still has\n%s", left)
	}
}
