package importing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/value"
)

// source is another tool's state, in terms that do not depend on the tool.
type source struct {
	// entries are its real objects, in the sequence in which they are shown.
	entries []*entry
	// kinds has the source's own name for a token, where it gives several tokens one name.
	kinds map[string]string
	// retire says, in lines, how to give the source up without destroying anything. left are the entries that stay behind.
	retire func(left []*entry) []string
}

// entry is one object of a source.
type entry struct {
	// address is what the user sees and writes in a map. alias, which may be empty, is accepted there too. Both are unique.
	address, alias string
	// origin tells it from the entries of all other sources. It is empty where the alias does that.
	origin string
	// parents are the names of the modules or components around it, with their keys. name is its own.
	parents []string
	name    string
	key     string
	keyed   bool
	// provider is the name or alias of its provider, and config the settings, if the source has them.
	provider string
	config   value.Value
	// object has Type, ID, Inputs and Outputs as the stack's provider takes them, with secrets marked. Inputs may be nil.
	// Of its other fields, put copies those that say something of the object, such as Protect and Taint.
	object *pkgresource.State
	// needs are the entries that it depends on.
	needs []*entry
	// sameID is an address of the stack whose object has its type and id, and did not come from it.
	sameID string
	// unfit, if set, says why it cannot be imported at any address. Its object may then be nil.
	unfit string
}

// A reader makes a source of a file's content, or gives errOtherFormat. It may ask the stack for schemas and providers.
type reader func(ctx context.Context, s *stack.Stack, content []byte) (*source, error)

var readers = []reader{readExport, readTerraform}

var errOtherFormat = errors.New("it is neither what `pulumi stack export` prints, nor a state of Terraform or OpenTofu")

func readSource(ctx context.Context, s *stack.Stack, content []byte) (*source, error) {
	// PowerShell redirects output to UTF-16, or starts it with a byte order mark.
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, errors.New("it is empty\n  help: see whether the command that wrote it has failed, or ran in a folder that has no state")
	}
	if err := checkJSON(content); err != nil {
		return nil, err
	}
	for _, read := range readers {
		if found, err := read(ctx, s, content); !errors.Is(err, errOtherFormat) {
			return found, err
		}
	}
	return nil, errOtherFormat
}

// checkJSON gives the line of a mistake, and none of the text, which may be a secret.
func checkJSON(content []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, &struct{}{})); ok {
		return fmt.Errorf("it is damaged, or no state: line %d is not valid JSON", 1+bytes.Count(content[:syntax.Offset], []byte("\n")))
	}
	return nil
}
