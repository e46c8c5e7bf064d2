package spec

import "github.com/platc/platc/internal/model/diag"

// The kinds of mistake that reading can find. Their spelling is stable.
const (
	// A file or folder is missing, or is not one that can be read.
	codeUnreadable diag.Code = "unreadable"
	// A file is not UTF-8 or UTF-16, or holds a control character, a curly quote or an odd space.
	codeBadCharacter diag.Code = "bad-character"
	// A file is over a limit on its size, its depth, or what its aliases expand to.
	codeTooLarge diag.Code = "too-large"
	// A file is not one well-formed YAML document.
	codeSyntax diag.Code = "yaml-syntax"
	// A line is indented with a tab, or an order's params are not indented under it.
	codeIndentation diag.Code = "indentation"
	// A file still holds the markers of a merge conflict.
	codeMergeConflict diag.Code = "merge-conflict"
	// Without quotes, YAML refuses a value or reads it as something else.
	codeNeedsQuotes diag.Code = "needs-quotes"
	// A file or a definition holds nothing, which must not read as "delete everything".
	codeEmpty diag.Code = "empty-definition"
	// A key, a name or a project is given twice.
	codeDuplicate diag.Code = "duplicate"
	// A key means nothing where it stands.
	codeUnknownKey diag.Code = "unknown-key"
	// A required key is left out.
	codeMissingKey diag.Code = "missing-key"
	// A value has the wrong form for its key: a list for a map, a duration without a unit.
	codeBadValue diag.Code = "bad-value"
	// A name holds characters that names cannot, or is reserved.
	codeBadName diag.Code = "bad-name"
	// An order names a stage that the platform does not have.
	codeUnknownStage diag.Code = "unknown-stage"
	// A subfolder, which is not read, holds what looks like a component or an order file.
	codeIgnoredFolder diag.Code = "ignored-folder"
	// State is in Pulumi Cloud, and nothing says in which organization.
	codeNoOrganization diag.Code = "no-organization"
	// An order file cannot be changed as asked, or not without changing something else.
	codeCannotEdit diag.Code = "cannot-edit"
)
