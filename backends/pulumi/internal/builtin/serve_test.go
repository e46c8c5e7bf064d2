//go:build unix

package builtin

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/platc/platc/internal/model/shape"
)

func TestMain(m *testing.M) {
	if os.Getenv("BUILTIN_TEST_SERVE") == "" {
		os.Exit(m.Run())
	}
	if Main() != nil {
		os.Exit(1)
	}
}

// serve starts the provider in a folder below the platform's. Its stdout ends when it does.
func (s *subject) serve(process *exec.Cmd) (pulumirpc.ResourceProviderClient, io.Reader) {
	process.Dir = filepath.Join(s.root, "below")
	process.Env = append(os.Environ(), "BUILTIN_TEST_SERVE=1", "PLATC_ROOT=")
	s.must(os.Mkdir(process.Dir, 0o700))
	s.must(os.WriteFile(filepath.Join(s.root, "platform.yaml"), nil, 0o600))
	stdout, err := process.StdoutPipe()
	s.must(err)
	s.must(process.Start())
	s.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	var port string
	_, err = fmt.Fscanln(stdout, &port)
	s.must(err)
	connection, err := grpc.NewClient("127.0.0.1:"+port, grpc.WithTransportCredentials(insecure.NewCredentials()))
	s.must(err)
	s.Cleanup(func() { _ = connection.Close() })
	return pulumirpc.NewResourceProviderClient(connection), stdout
}

func TestAnInterruptLetsTheServedCommandFinish(t *testing.T) {
	s := newSubject(t, shape.CommandToken)
	self, err := os.Executable()
	s.must(err)
	process := exec.Command(self)
	client, _ := s.serve(process)
	info, err := client.GetPluginInfo(t.Context(), &emptypb.Empty{})
	s.must(err)
	s.equal(info.GetVersion(), "")

	go func() {
		for s.file("started") != "" && t.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		_ = process.Process.Signal(syscall.SIGINT)
	}()
	inputs := propertyrpc.Marshal(toEngine(parse(`{"create": ": >started; sleep 0.3; echo done >log"}`)))
	_, err = client.Create(t.Context(), &pulumirpc.CreateRequest{Urn: string(s.urn), Properties: inputs})
	s.must(err)
	s.equal(s.file("log"), "done\n")
	s.must(process.Wait())
}

func TestTheServerEndsWithItsParent(t *testing.T) {
	s := newSubject(t, shape.CommandToken)
	self, err := os.Executable()
	s.must(err)
	parent := exec.Command("sh", "-c", `"$0"; true`, self)
	_, stdout := s.serve(parent)
	s.must(parent.Process.Kill())
	_, err = io.ReadAll(stdout)
	s.must(err)
}
