package testbed

import (
	"context"
	"os/exec"
	"syscall"
)

// Postgres starts PostgreSQL with an empty database. url serves as a connection
// string and as a Pulumi backend URL.
func Postgres(t T) (url string) {
	t.Helper()
	initdb, postgres, isReady := Program(t, "initdb"), Program(t, "postgres"), Program(t, "pg_isready")
	dir, port := dataDir(t), freePort(t)

	setup := command(dir, initdb, "--pgdata=data", "--username=postgres", "--auth=trust",
		"--encoding=UTF8", "--no-locale", "--no-sync")
	must(t, dropRoot(setup))
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	url = "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable"
	server := command(dir, postgres, "-D", "data", "-h", "127.0.0.1", "-p", port,
		"-c", "unix_socket_directories=", "-c", "fsync=off")
	must(t, dropRoot(server))
	// SIGQUIT is the quickest stop that still frees its shared memory.
	serve(t, server, syscall.SIGQUIT, func(ctx context.Context) error {
		return exec.CommandContext(ctx, isReady, "--dbname", url).Run()
	})
	return url
}
