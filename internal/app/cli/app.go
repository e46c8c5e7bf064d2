package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/words"
)

// app is what every command is given: the streams, the environment, and the platform once it is opened.
type app struct {
	in          io.Reader
	out, errOut io.Writer
	env         func(string) (string, bool)
	// dir is the value of -C.
	dir string
	// kill is closed by the second interrupt.
	kill chan struct{}
	// reading is set for a command that never writes.
	reading bool
	// writing is set once a command may write state. Until then, an interrupt has nothing to wait for.
	writing atomic.Bool
	// display is the progress display, while there is one.
	display atomic.Pointer[view.Progress]

	// shown has the reasons for refusing that a plan has already given, in the very place where errors go.
	shown sync.Map

	platform *control.Platform
}

// open compiles the platform, in place of any that was opened before. See control.Open.
func (a *app) open(o workspace.Options) (_ *workspace.Workspace, err error) {
	a.close()
	o.Env, o.Reading, o.Say = a.env, a.reading, a.announce
	if a.platform, err = control.Open(a.dir, o); err != nil {
		return nil, err
	}
	return a.platform.Workspace, nil
}

// program binds the one stack that text names, for a command that reads no state and needs no credentials.
func (a *app) program(text, orders string) (*compiler.Program, error) {
	w, err := a.open(workspace.Options{Orders: orders, CheckOnly: true})
	if err != nil {
		return nil, err
	}
	stack, err := w.One(text)
	if err != nil {
		return nil, err
	}
	return w.Program(stack)
}

func (a *app) close() {
	if a.platform != nil {
		a.platform.Close()
		a.platform = nil
	}
}

func (a *app) getenv(name string) string {
	text, _ := a.env(name)
	return text
}

// diagnose writes diagnostics with their lines of the spec.
func (a *app) diagnose(w io.Writer, problems diag.List) error {
	if a.platform == nil {
		return diag.Render(w, problems, nil, a.style(w).Color)
	}
	files := a.platform.Workspace
	return diag.Render(w, files.Catalog.Conceal(problems), files.Platform.Line, a.style(w).Color)
}

// invocation starts a command line that works on the same platform as this one.
func (a *app) invocation(command string) []string {
	if a.dir != "" {
		return []string{"platc", "-C", a.dir, command}
	}
	return []string{"platc", command}
}

// shellWords is a command that the user is invited to paste.
func shellWords(command ...string) string { return view.Escape(words.Shell(command...)) }

// warn writes one line to stderr.
func (a *app) warn(format string, args ...any) {
	fmt.Fprintln(a.errOut, "warning:", view.Escape(fmt.Sprintf(format, args...)))
}

// style says how to write to a stream.
func (a *app) style(w io.Writer) view.Style {
	fd, ok := terminal(w)
	if !ok {
		return view.Style{}
	}
	width, _, _ := term.GetSize(fd)
	return view.Style{Width: width, Color: a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb"}
}

// interactive reports whether someone can be asked.
func (a *app) interactive() bool {
	_, typed := terminal(a.in)
	_, seen := terminal(a.errOut)
	return typed && seen
}

func terminal(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// showProgress keeps a display on stderr for as long as work runs.
func (a *app) showProgress(work func()) {
	_, live := terminal(a.errOut)
	display := view.NewProgress(a.errOut, live && a.getenv("TERM") != "dumb", a.style(a.errOut))
	a.display.Store(display)
	defer a.display.Store(nil)
	defer display.Close()
	work()
}

// progress shows an event, if there is a display.
func (a *app) progress(e progress.Event) {
	if display := a.display.Load(); display != nil {
		display.Event(e)
	}
}

// aside takes the display away while work prints or prompts. Stacks that run under showProgress call it, and take turns.
func (a *app) aside(work func()) { a.display.Load().Suspend(work) }
