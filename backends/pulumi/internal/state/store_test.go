package state

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	s := open(t, "file://"+dir)
	wantState(t, s, prod, "no stack")
	refs, err := s.List(t.Context())
	must(t, err)
	owners, err := s.Owners(t.Context(), prod)
	must(t, err)
	salt, err := s.Salt(t.Context())
	must(t, err)
	if _, err := os.Stat(dir); err == nil || len(refs)+len(owners)+len(salt) > 0 {
		t.Errorf("found %v, %v and %q, and the folder: %v", refs, owners, salt, err)
	}
}

func TestOpenRefusesOtherLayouts(t *testing.T) {
	for _, c := range []struct{ key, text, says string }{
		{metaKey, "version: 2\n", "layout version 2"},
		{metaKey, "{", "damaged"},
		{stacksDir + "prod.json", "{}", "pulumi state upgrade"},
	} {
		url := tempURL(t)
		must(t, open(t, url).objects.put(t.Context(), c.key, []byte(c.text), unsynced))
		if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.says)
		}
	}
}

func TestUnreadableCheckpointsAreReported(t *testing.T) {
	for text, says := range map[string]string{
		`{"version":3,"checkpoint":{"lat`: "restore it from",
		``:                                "restore it from",
		`{}`:                              "it is no checkpoint",
		`null`:                            "it is no checkpoint",
		`{"version":3,"checkpoint":null}`: "it is no checkpoint",
		`{"version":9,"checkpoint":{}}`:   "version 9",
		`{"version":4,"features":["teleport"],"checkpoint":{}}`: "teleport",
	} {
		s := open(t, tempURL(t))
		must(t, s.objects.put(t.Context(), stacksDir+"shop/prod.json", []byte(text), unsynced))
		if _, err := s.Read(t.Context(), prod); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", text, err, says)
		}
	}
}

func TestNamesStayInTheirFolder(t *testing.T) {
	s := open(t, tempURL(t))
	for _, ref := range []Ref{{"..", "x"}, {"x", ".."}, {"a/b", "x"}, {"x", "a/b"}, {"", "x"}, {"x", ""}} {
		_, locking := s.Lock(t.Context(), ref, LockOptions{})
		if locking == nil || s.Write(t.Context(), ref, deployment()) == nil || s.Unlock(t.Context(), ref) == nil {
			t.Errorf("%q was accepted", ref)
		}
	}
}

func TestChangingCompressionLeavesOneCheckpoint(t *testing.T) {
	url := tempURL(t)
	for _, c := range []struct{ gzip, zstd, file string }{
		{"", "", "prod.json"}, {"true", "", "prod.json.gz"}, {"", "true", "prod.json.zst"}, {"", "", "prod.json"},
	} {
		t.Setenv("PULUMI_DIY_BACKEND_GZIP", c.gzip)
		t.Setenv("PULUMI_DIY_BACKEND_ZSTD", c.zstd)
		s := open(t, url)
		j := interrupted(t, s, prod)
		wantState(t, s, prod, "a old b?")
		must(t, j.Commit(t.Context(), deployment(c.file), succeeded))
		wantState(t, s, prod, c.file)
		stored, err := s.fetch(t.Context(), prod)
		must(t, err)
		if !slices.Equal(stored.variants, []string{stacksDir + "shop/" + c.file}) {
			t.Errorf("got %v, want only %s", stored.variants, c.file)
		}
	}
}

func TestPulumisBackupSettings(t *testing.T) {
	t.Setenv("PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS", "true")
	t.Setenv("PULUMI_DIY_BACKEND_RETAIN_CHECKPOINTS", "true")
	s := open(t, tempURL(t))
	must(t, commit(interrupted(t, s, prod)))
	// The checkpoint, its .bak, and a retained copy from each of the two writes.
	if backups, stacks := contents(t, s, backupsDir), contents(t, s, stacksDir); len(backups) != 0 || len(stacks) != 4 {
		t.Errorf("%d backups and %d files in stacks", len(backups), len(stacks))
	}
}

func TestCredentialsStayOutOfErrors(t *testing.T) {
	setenv(t, nil)
	refuser := rudeServer(t, func(net.Conn) {})
	for _, format := range []string{
		"postgres://ops:hunter2@%s/db?sslmode=disable",
		"postgres://ops:hunter2%%zz@%s/db",
		"postgres://ops:hunter2/x@%s/db",
		"postgres://%s/db?password=hunter2&sslmode=nonsense",
		"s3://bucket?region=x&use_path_style=true&endpoint=http://ops:hunter2@%s",
		"s3://ops:hunter2@bucket?region=x&nonsense=1&secret_key=hunter2&endpoint=http://%s",
		"ftp://ops:hunter2@%s",
	} {
		_, err := Open(t.Context(), fmt.Sprintf(format, refuser))
		if err == nil || strings.Contains(fmt.Sprintf("%+v", err), "hunter2") {
			t.Errorf("%s: %v", format, err)
		}
	}
	if _, err := parsePlace("postgres://ops:12/hunter2@host/db"); err == nil {
		t.Error("a password was taken for a path")
	}
}

func TestASilentDatabaseCanBeInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	silent := rudeServer(t, func(net.Conn) {
		interrupt()
		<-t.Context().Done()
	})
	if _, err := Open(ctx, "postgres://"+silent+"/db?sslmode=disable&connect_timeout=0"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOlderS3Options(t *testing.T) {
	t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "")
	const lax = "&request_checksum_calculation=when_required"
	for query, want := range map[string]string{
		"region=x":                           "region=x",
		"endpoint=m":                         "endpoint=https%3A%2F%2Fm" + lax,
		"endpoint=m&disableSSL=true":         "disable_https=true&endpoint=http%3A%2F%2Fm" + lax,
		"endpoint=https://m&disableSSL=true": "endpoint=https%3A%2F%2Fm" + lax,
	} {
		options, err := url.ParseQuery(query)
		must(t, err)
		if got, err := s3Options(options); err != nil || got != want {
			t.Errorf("%s: got %s, %v", query, got, err)
		}
	}
}
