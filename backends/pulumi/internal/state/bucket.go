package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/pulumi/pulumi/pkg/v3/authhelpers"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"
)

// A bucket keeps objects in S3, Google Cloud Storage or Azure Blob Storage.
type bucket struct{ blobs *blob.Bucket }

// openBucket finds credentials, and reads the URL's options, as Pulumi does.
func openBucket(ctx context.Context, u url.URL, prefix string) (objects, error) {
	mux := blob.DefaultURLMux()
	var err error
	switch u.Scheme {
	case s3blob.Scheme:
		u.RawQuery, err = s3Options(u.Query())
	case gcsblob.Scheme:
		mux, err = authhelpers.GoogleCredentialsMux(ctx)
	case azureblob.Scheme:
		// The default opener refuses a SAS token beside ?storage_account=, which Pulumi allows.
		opener := &azureblob.URLOpener{MakeClient: azureblob.NewDefaultClient}
		opener.ServiceURLOptions = *azureblob.NewDefaultServiceURLOptions()
		mux = new(blob.URLMux)
		mux.RegisterBucket(u.Scheme, opener)
	}
	if err != nil {
		return nil, err
	}
	blobs, err := mux.OpenBucketURL(ctx, &u)
	if err != nil {
		return nil, err
	}
	return bucket{blob.PrefixedBucket(blobs, prefix)}, nil
}

// s3Options accepts the older spellings that Pulumi still does.
func s3Options(options url.Values) (string, error) {
	endpoint, protocol := options.Get("endpoint"), "https://"
	bare := !strings.Contains(endpoint, "://")
	if options.Has("disableSSL") {
		plain, err := strconv.ParseBool(options.Get("disableSSL"))
		if err != nil {
			return "", errors.New("disableSSL must be true or false")
		}
		options.Del("disableSSL")
		if plain && bare {
			protocol = "http://"
			options.Set("disable_https", "true")
		}
	}
	if endpoint != "" && bare {
		options.Set("endpoint", protocol+endpoint)
	}
	// Some servers other than Amazon's reject the checksums that the client sends by default.
	const checksums = "request_checksum_calculation"
	if endpoint != "" && options.Get(checksums)+os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
		options.Set(checksums, "when_required")
	}
	return options.Encode(), nil
}

// quiet keeps the S3 client from warning on stderr about each object that was stored without a checksum.
func quiet(as func(any) bool) error {
	var options *[]func(*s3.Options)
	if as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}

func (b bucket) get(ctx context.Context, key string) ([]byte, error) {
	var data bytes.Buffer
	err := b.blobs.Download(ctx, key, &data, &blob.ReaderOptions{BeforeRead: quiet})
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	return data.Bytes(), err
}

func (b bucket) put(ctx context.Context, key string, data []byte, _ durability) error {
	return b.blobs.WriteAll(ctx, key, data, nil)
}

func (b bucket) remove(ctx context.Context, keys ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, key := range keys {
		group.Go(func() error {
			if err := b.blobs.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// list fails for a missing bucket, which get cannot tell from a missing key. So whatever decides that a stack
// does not exist lists first.
func (b bucket) list(ctx context.Context, prefix string) ([]object, error) {
	var found []object
	for listing := b.blobs.List(&blob.ListOptions{Prefix: prefix}); ; {
		next, err := listing.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection, not the end of the listing.
			slices.SortFunc(found, byKey)
			return found, nil
		}
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(next.Key, "/") {
			found = append(found, object{next.Key, next.ModTime})
		}
	}
}

func (b bucket) close() error { return b.blobs.Close() }
