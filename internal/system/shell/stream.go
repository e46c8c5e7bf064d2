package shell

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"time"
)

const (
	mostOutput = 64 << 20
	// stragglers is how long the pipe may stay open after a command has ended, as it does for `exec > >(tee log)`.
	stragglers = 250 * time.Millisecond
)

var errTooLong = errors.New("the command printed more than 64 MiB: send its output to a file")

// stream collects one output of a command. The end of the pipe cannot say when the command's output is complete,
// because a daemon may hold it open. So once the command has ended, a marker is sent after it down the same pipe.
type stream struct {
	writer         *os.File
	marker         []byte
	marked, closed chan struct{}
	deadline       time.Time

	mu    sync.Mutex
	data  []byte
	taken bool
}

func capture(stop func(error)) (*stream, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{writer: writer, marker: []byte(rand.Text()), marked: make(chan struct{}), closed: make(chan struct{})}
	go s.read(reader, stop)
	return s, nil
}

// read goes on after the text was taken, so that a daemon's writes neither block nor fail while platc lives.
func (s *stream) read(reader *os.File, stop func(error)) {
	defer close(s.closed)
	defer func() { _ = reader.Close() }()
	chunk := make([]byte, 16<<10)
	for {
		n, err := reader.Read(chunk)
		if !s.add(chunk[:n]) {
			stop(errTooLong)
		}
		if err != nil {
			return
		}
	}
}

func (s *stream) add(chunk []byte) (fits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken {
		return true
	}
	from := max(0, len(s.data)-len(s.marker)+1)
	s.data = append(s.data, chunk...)
	if at := bytes.Index(s.data[from:], s.marker); at >= 0 {
		s.data = append(s.data[:from+at], s.data[from+at+len(s.marker):]...)
		close(s.marked)
	}
	if len(s.data) <= mostOutput {
		return true
	}
	s.data = s.data[:copy(s.data, s.data[len(s.data)-len(s.marker):])]
	return false
}

func (s *stream) finish() {
	_, err := s.writer.Write(s.marker)
	_ = s.writer.Close()
	if err == nil {
		select {
		case <-s.marked:
		case <-s.closed:
		}
	}
	s.deadline = time.Now().Add(stragglers)
}

func (s *stream) text() string {
	select {
	case <-s.closed:
	case <-time.After(time.Until(s.deadline)):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	text := clean(s.data)
	s.data, s.taken = nil, true
	return text
}
