package state

import (
	"net/url"

	"gocloud.dev/blob/memblob"
)

// Memory is an empty store that ends with the process.
func Memory() *Store {
	return &Store{objects: bucket{memblob.OpenBucket(nil), memblob.Scheme}, place: place{name: "memory", url: &url.URL{}}, held: map[Ref]*Lock{}}
}
