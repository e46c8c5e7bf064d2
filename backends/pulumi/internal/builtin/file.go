package builtin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

type file struct{}

func (file) withDefaults(inputs value.Value) value.Value {
	mode := "0644"
	if inputs.Get("content").IsSecret() {
		mode = "0600"
	}
	return defaulted(defaulted(inputs, "content", value.String("")), "mode", value.String(mode))
}

// replaces leaves out another spelling of the same file, whose old self would be deleted after the new was written.
func (f file) replaces(op operation, input string) bool { return input == "path" && !f.staysPut(op) }

func (f file) deletesFirst(op operation) bool { return f.staysPut(op) }

func (file) staysPut(op operation) bool {
	path := op.inputs.Get("path")
	return path.Known() && samePlace(op.resolve(op.old.Get("path").Text()), op.resolve(path.Text()))
}

func (f file) create(_ context.Context, op operation) (value.Value, error) {
	inputs := f.withDefaults(op.inputs)
	if !op.preview {
		mode, err := permissions(inputs)
		if err == nil {
			err = writeFile(op.id, op.resolve(inputs.Get("path").Text()), inputs.Get("content").Text(), mode)
		}
		if err != nil {
			return value.Null(), op.redacted(err)
		}
	}
	return f.outputs(inputs.Get("path"), digest(inputs.Get("content"))), nil
}

func (f file) update(ctx context.Context, op operation) (value.Value, error) {
	op.old, op.inputs = f.withDefaults(op.old), f.withDefaults(op.inputs)
	if op.changed("content") {
		return f.create(ctx, op)
	}
	// The content is not written again: with ignoreChanges, what is on disk may rightly differ from it.
	if !op.preview && op.changed("mode") {
		mode, err := permissions(op.inputs)
		if err == nil {
			err = os.Chmod(op.resolve(op.inputs.Get("path").Text()), mode)
		}
		if absent(err) {
			return f.create(ctx, op)
		} else if err != nil {
			return value.Null(), op.redacted(err)
		}
	}
	sum := secretIf(op.inputs.Get("content").IsSecret(), op.outputs.Get("sha256").Unmarked())
	return f.outputs(op.inputs.Get("path"), sum), nil
}

func (file) remove(_ context.Context, op operation) error {
	return op.redacted(removeFile(op.id, op.resolve(op.outputs.Get("path").Text())))
}

func (f file) adopted(inputs value.Value, output string) (value.Value, error) {
	path, relative := inputs.Get("path"), &provider{}
	if relative.resolve(output) != relative.resolve(path.Text()) {
		return value.Null(), fmt.Errorf("a platc:File is adopted by its path, which here is %s", path)
	}
	return f.outputs(path, digest(f.withDefaults(inputs).Get("content"))), nil
}

// read gives the inputs and outputs that describe what is on disk, or nulls if nothing is.
// Without recorded outputs it is an import, and the id is the path.
func (f file) read(op operation) (inputs, outputs value.Value, err error) {
	inputs = op.old
	path, importing := op.outputs.Get("path"), op.outputs.Len() == 0
	if importing {
		path = value.String(string(op.id))
		// Nothing says yet whether the content is secret, so it must not reach the state in the clear.
		inputs = value.Map(map[string]value.Value{"path": path, "content": value.String("").Secret()})
	}
	place := op.resolve(path.Text())
	info, err := os.Stat(place)
	if err == nil && !info.Mode().IsRegular() {
		err = notAFile(place)
	}
	var data []byte
	if err == nil {
		data, err = os.ReadFile(place)
	}
	if absent(err) {
		return value.Null(), value.Null(), nil
	} else if err != nil {
		return value.Null(), value.Null(), err
	}
	if importing {
		disown(place)
	}

	recorded := f.withDefaults(inputs)
	secret := recorded.Get("content").IsSecret()
	if content := strings.ToValidUTF8(string(data), "\uFFFD"); content != recorded.Get("content").Text() {
		inputs = inputs.With(value.Path{{Key: "content"}}, secretIf(secret, value.String(content)))
	}
	// Windows has no such modes, and would show drift for ever.
	if mode := fmt.Sprintf("%04o", info.Mode().Perm()); mode != recorded.Get("mode").Text() && runtime.GOOS != "windows" {
		inputs = inputs.With(value.Path{{Key: "mode"}}, value.String(mode))
	}
	secret = secret || op.outputs.Get("sha256").IsSecret()
	return inputs, f.outputs(path, digest(secretIf(secret, value.String(string(data))))), nil
}

func (file) outputs(path, sum value.Value) value.Value {
	return value.Map(map[string]value.Value{"path": path, "sha256": sum})
}

// digest is as secret as the content: a short secret can be guessed from its hash.
func digest(content value.Value) value.Value {
	if !content.Known() {
		return content
	}
	sum := sha256.Sum256([]byte(content.Text()))
	return secretIf(content.IsSecret(), value.String(hex.EncodeToString(sum[:])))
}

func permissions(inputs value.Value) (fs.FileMode, error) {
	mode, err := strconv.ParseUint(inputs.Get("mode").Text(), 8, 9)
	if err != nil {
		return 0, errors.New("`mode` is not a file mode such as 0644")
	}
	return fs.FileMode(mode), nil
}
