package state

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/fsutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/httputil"
)

// SelfManaged says whether a backend URL names state that Open can open, as opposed to Pulumi Cloud.
func SelfManaged(url string) bool {
	scheme, _, ok := strings.Cut(url, "://")
	return ok && slices.Contains([]string{"file", "s3", "gs", "azblob", "postgres"}, scheme)
}

// A place is a state URL, taken apart.
type place struct {
	// name is safe to show: a folder, or the URL without its user and query.
	name string
	// url is nil for a folder.
	url         *url.URL
	credentials []string
}

func parsePlace(raw string) (place, error) {
	if !SelfManaged(raw) {
		return place{}, errors.New("the state URL must start with file://, s3://, gs://, azblob:// or postgres://")
	}
	if rest, ok := strings.CutPrefix(raw, "file://"); ok {
		dir, err := folderOf(rest)
		return place{name: dir}, err
	}
	// The parser's own error quotes the URL. And a bare `/`, `?` or `#` in a password can parse, as the wrong thing.
	u, err := url.Parse(raw)
	if err != nil || u.Fragment != "" || u.Scheme == "postgres" && misplacedUser(u) {
		return place{}, errors.New("the state URL is malformed: percent-encode special characters in its user and password")
	}
	p := place{name: u.Scheme + "://" + u.Host + strings.TrimSuffix(u.Path, "/"), url: u}
	for _, text := range []string{raw, u.Query().Get("endpoint")} {
		for _, secret := range httputil.URLSecrets(text) {
			p.credentials = append(p.credentials, secret, url.QueryEscape(secret))
		}
	}
	for name, values := range u.Query() {
		name = strings.ToLower(name)
		if slices.ContainsFunc([]string{"password", "secret", "token", "sig"}, func(w string) bool { return strings.Contains(name, w) }) {
			p.credentials = append(p.credentials, values[0], url.QueryEscape(values[0]))
		}
	}
	p.credentials = slices.DeleteFunc(p.credentials, func(s string) bool { return s == "" })
	slices.SortFunc(p.credentials, func(a, b string) int { return len(b) - len(a) })
	return p, nil
}

func misplacedUser(u *url.URL) bool {
	firstName, _, _ := strings.Cut(u.RawQuery, "=")
	return strings.Contains(u.Path+firstName, "@")
}

// SplitFileURL reads what follows file:// as Pulumi does. The folder may be relative.
func SplitFileURL(rest string) (dir, query string, err error) {
	dir, query, _ = strings.Cut(rest, "?")
	if plain, err := url.PathUnescape(dir); err == nil {
		dir = plain
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", "", fmt.Errorf("finding the state's folder: %w", err)
		}
		dir = home + dir[1:]
	}
	return fsutil.NormalizeFileURLPath(dir), query, nil
}

func folderOf(rest string) (string, error) {
	dir, query, err := SplitFileURL(rest)
	if err != nil {
		return "", err
	}
	options, err := url.ParseQuery(query)
	if err != nil {
		return "", errors.New("the state URL has a malformed query: write a `?` in a folder's name as %3F")
	}
	return filepath.Abs(filepath.Join(dir, options.Get("prefix")))
}

func (p place) local() bool { return p.url == nil }

func (p place) open(ctx context.Context) (objects, error) {
	if p.local() {
		return &folder{root: p.name}, nil
	}
	open := openBucket
	if p.url.Scheme == "postgres" {
		open = openTable
	}
	// Pulumi takes the path as a prefix of every key, even where it is the name of a database.
	prefix := strings.TrimLeft(p.url.Path, "/")
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	// Clients keep the context to renew credentials, which must still work after an interrupt.
	objects, err := open(context.WithoutCancel(ctx), *p.url, prefix)
	if err != nil {
		return nil, p.scrub(err)
	}
	return newRemote(objects, p), nil
}

// of names an object for a message.
func (p place) of(key string) string {
	if p.local() {
		return filepath.Join(p.name, filepath.FromSlash(key))
	}
	return p.name + "/" + key
}

func (p place) scrub(err error) error {
	if err == nil {
		return nil
	}
	text := strings.ReplaceAll(err.Error(), p.url.String(), p.name)
	for _, credential := range p.credentials {
		text = strings.ReplaceAll(text, credential, "[credential]")
	}
	return scrubbed{text, err}
}

// scrubbed matches what its cause matches, but does not unwrap, so that nothing prints the cause.
type scrubbed struct {
	text  string
	cause error
}

func (e scrubbed) Error() string        { return e.text }
func (e scrubbed) Is(target error) bool { return errors.Is(e.cause, target) }
