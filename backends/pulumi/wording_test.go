package pulumi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Where Pulumi has no code for a failure, platc goes by its words. An upgrade that rewords one would break nothing loudly.
func TestPulumiStillSaysWhatPlatcListensFor(t *testing.T) {
	const pkg, sdk, grpc = "github.com/pulumi/pulumi/pkg/v3", "github.com/pulumi/pulumi/sdk/v3", "google.golang.org/grpc"
	folders := map[string]string{}
	for _, module := range []string{pkg, sdk, grpc} {
		folder, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
		if err != nil {
			t.Fatalf("finding %s: %v", module, err)
		}
		folders[module] = strings.TrimSpace(string(folder))
	}
	for _, c := range []struct{ listener, words, module, speaker string }{
		{"apply/gate.go", "marked for protection", pkg, "resource/deploy/step_generator.go"},
		{"stack/report.go", "previously-imported resources", pkg, "resource/deploy/step_generator.go"},
		{"stack/report.go", "' has a problem", sdk, "go/common/diag/errors.go"},
		{"engine/service.go", "no stack named", pkg, "backend/backenderr/backenderr.go"},
		{"engine/service.go", "already exists", pkg, "backend/backenderr/backenderr.go"},
		{"engine/organization.go", "No Default Org", pkg, "cmd/pulumi/org/org.go"},
		{"engine/session.go", "Attempting to deploy or update resources ", pkg, "resource/deploy/deployment_executor.go"},
		{"engine/session.go", " from $PATH", sdk, "go/common/workspace/plugins.go"},
		{"engine/outcome.go", "error reading from server", grpc, "internal/transport/http2_client.go"},
	} {
		for _, file := range []string{filepath.Join("internal", c.listener), filepath.Join(folders[c.module], c.speaker)} {
			if source, err := os.ReadFile(file); err != nil || !strings.Contains(string(source), c.words) {
				t.Errorf("%s does not have %q: %v", file, c.words, err)
			}
		}
	}
}
