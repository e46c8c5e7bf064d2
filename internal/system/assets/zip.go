package assets

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"
)

// zipped packs a folder so that the bytes rest only on its files' names and contents. Stacks have stored their hash,
// so they must stay as they are. That rules out compression, whose output differs between releases of Go.
func zipped(files fs.FS, s Source) content {
	exclude := parseExclusions(s.Exclude)
	return func(w io.Writer) error {
		p := packer{files: files, folder: s.Path, exclude: exclude, zip: zip.NewWriter(w)}
		if err := p.pack(nil); err != nil {
			return err
		}
		if p.count == 0 {
			return errors.New("it has no file to pack")
		}
		return p.zip.Close()
	}
}

type packer struct {
	files   fs.FS
	folder  string
	exclude exclusions
	zip     *zip.Writer
	count   int
}

func (p *packer) place(parts []string) string { return path.Join(p.folder, path.Join(parts...)) }

// pack adds what is in a folder, by name. A link stands for what it leads to.
func (p *packer) pack(dir []string) error {
	entries, err := fs.ReadDir(p.files, p.place(dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		parts := append(slices.Clip(dir), entry.Name())
		info, err := entry.Info()
		if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			info, err = stat(p.files, p.place(parts))
		}
		switch {
		// A link that cannot be followed can be left out, as a file or as a folder.
		case private(entry.Name()) || p.exclude.leaveOut(parts, err != nil || info.IsDir()):
			continue
		case err != nil:
		case info.IsDir():
			err = p.pack(parts)
		case info.Mode().IsRegular():
			err = p.add(parts)
		default:
			err = &fs.PathError{Op: "open", Path: p.place(parts), Err: errNotOrdinary}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) add(parts []string) error {
	data, err := fs.ReadFile(p.files, p.place(parts))
	if err != nil {
		return err
	}
	const (
		version = 20
		utf8    = 1 << 11
		// Some services refuse a file without a date. This is 1 January 1990.
		date = 10<<9 | 1<<5 | 1
	)
	header := &zip.FileHeader{
		Name: path.Join(parts...), Method: zip.Store, CreatorVersion: version, ReaderVersion: version, Flags: utf8,
		CRC32: crc32.ChecksumIEEE(data), CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(len(data)),
		ModifiedDate: date, // CreateRaw reads no other.
	}
	// A checkout's modes rest on its umask and its system. Any file may be a program, as Lambda's bootstrap is.
	header.SetMode(0o755)
	w, err := p.zip.CreateRaw(header)
	if err == nil {
		p.count++
		_, err = w.Write(data)
	}
	return err
}
