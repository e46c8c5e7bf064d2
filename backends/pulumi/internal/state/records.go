package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"golang.org/x/sync/errgroup"
)

// journalFormat is the version of what this file reads and writes. docs/state-format.md describes it.
const journalFormat = 1

// A header is a journal's first record.
type header struct {
	Format int    `json:"format"`
	Stack  string `json:"stack"`
	// Base is the SHA-256 of the checkpoint that the entries apply to.
	Base string `json:"base"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// recordPrefix starts a line. With the record's number in it, a line that is lost or repeated shows too.
func recordPrefix(number int, body []byte) []byte {
	return fmt.Appendf(nil, "%d %08x ", number, crc32.Checksum(body, castagnoli))
}

func appendRecord(out []byte, number int, v any) ([]byte, error) {
	body, err := compactJSON{}.Marshal(v)
	out = append(out, recordPrefix(number, body)...)
	return append(append(out, body...), '\n'), err
}

func parseRecord(line []byte, number int, v any) error {
	fields := bytes.SplitN(line, []byte(" "), 3)
	if len(fields) < 3 || !bytes.HasPrefix(line, recordPrefix(number, fields[2])) {
		return fmt.Errorf("record %d is missing or does not match its checksum", number)
	}
	return json.Unmarshal(fields[2], v)
}

// A storedJournal is the segments that share an id, in order.
type storedJournal struct {
	id   string
	keys []string
}

func journalDir(ref Ref) string { return journalsDir + ref.String() + "/" }

func segmentKey(ref Ref, id string, number int) string {
	return fmt.Sprintf("%s%s.%08d", journalDir(ref), id, number)
}

var segmentName = regexp.MustCompile(`^([A-Z0-9]+)\.\d{8}$`)

func (s *Store) listJournals(ctx context.Context, ref Ref) ([]storedJournal, error) {
	found, err := s.objects.list(ctx, journalDir(ref))
	var journals []storedJournal
	for _, o := range found {
		match := segmentName.FindStringSubmatch(strings.TrimPrefix(o.key, journalDir(ref)))
		if match == nil {
			continue
		}
		if len(journals) == 0 || journals[len(journals)-1].id != match[1] {
			journals = append(journals, storedJournal{id: match[1]})
		}
		last := &journals[len(journals)-1]
		last.keys = append(last.keys, o.key)
	}
	return journals, err
}

// loadJournal gives a journal's entries, if they are whole and belong on base.
func (s *Store) loadJournal(ctx context.Context, ref Ref, journal storedJournal, base checkpoint) ([]apitype.JournalEntry, error) {
	for i, key := range journal.keys {
		if want := segmentKey(ref, journal.id, i); key != want {
			return nil, s.damaged(ref, want, errors.New("this part of the journal is missing"))
		}
	}
	segments := make([][]byte, len(journal.keys))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for i, key := range journal.keys {
		group.Go(func() (err error) {
			segments[i], err = s.objects.get(ctx, key)
			return err
		})
	}
	if err := group.Wait(); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("a part of journal %s: %w", journal.id, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}

	var head header
	first, rest, _ := bytes.Cut(segments[0], []byte("\n"))
	if err := parseRecord(first, 0, &head); err != nil {
		return nil, s.damaged(ref, journal.keys[0], err)
	}
	if head.Format != journalFormat {
		return nil, fmt.Errorf("%w: %s has journal format %d, and this platc knows only %d. Nothing was changed. Upgrade platc",
			ErrDamaged, s.place.of(journal.keys[0]), head.Format, journalFormat)
	}
	segments[0] = rest
	segments[len(segments)-1] = dropTorn(segments[len(segments)-1])
	var entries []apitype.JournalEntry
	for i, segment := range segments {
		for line := range bytes.Lines(segment) {
			var entry apitype.JournalEntry
			if err := parseRecord(bytes.TrimSuffix(line, []byte("\n")), len(entries)+1, &entry); err != nil {
				return nil, s.damaged(ref, journal.keys[i], err)
			}
			entries = append(entries, entry)
		}
	}
	if len(entries) > 0 && (!base.exists() || head.Base != base.hash()) {
		return nil, s.overtaken(ref, head, entries)
	}
	return entries, nil
}

// dropTorn cuts a last line that was never written in full: it has no end, or the zeros of a block that
// did not reach the disk. A whole line that is wrong was confirmed to its writer, so that is damage.
func dropTorn(segment []byte) []byte {
	start := bytes.LastIndexByte(bytes.TrimSuffix(segment, []byte("\n")), '\n') + 1
	if last := segment[start:]; !bytes.HasSuffix(last, []byte("\n")) || bytes.IndexByte(last, 0) >= 0 {
		return segment[:start]
	}
	return segment
}

func (s *Store) damaged(ref Ref, key string, cause error) error {
	return fmt.Errorf("%w: %s: %w. Nothing was changed. Restore the journal from a copy, or move %s away "+
		"and check by hand what the interrupted update did, which the state then lacks",
		ErrDamaged, s.place.of(key), cause, s.place.of(journalDir(ref)))
}

func (s *Store) overtaken(ref Ref, head header, entries []apitype.JournalEntry) error {
	var work []string
	for _, entry := range entries {
		if op := entry.Operation; op != nil {
			work = append(work, fmt.Sprintf("\n  %s %s", op.Type, op.Resource.URN))
		}
	}
	const shown = 20
	if len(work) > shown {
		work = append(work[:shown], fmt.Sprintf("\n  and %d more", len(work)-shown))
	}
	if len(work) > 0 {
		work = slices.Insert(work, 0, ". The journal records:")
	}
	return fmt.Errorf("%w: an interrupted update left a journal in %s, but someone has changed or removed %s since. Nothing was changed. "+
		"Either put back the checkpoint that the update began with (SHA-256 %s; try the .bak beside it), "+
		"or keep the present one and move the journal's folder away%s",
		ErrConflict, s.place.of(journalDir(ref)), s.place.of(stacksDir+ref.String()+s.settings.ext()), head.Base, strings.Join(work, ""))
}
