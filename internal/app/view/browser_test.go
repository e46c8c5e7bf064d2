//go:build linux || darwin

package view

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/testing/testbed"
)

// A browser is one tab of headless Chromium, driven over the DevTools pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	sent     int
	loaded   bool
	// problems are console output, exceptions, and requests for anything but the page.
	problems []string
	page     string
}

type object = map[string]any

func newBrowser(t *testing.T) *browser {
	profile, err := os.MkdirTemp("", "chromium")
	must(t, err)
	cmd := exec.Command(testbed.Program(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--window-size=1280,900", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirCommands, theirReplies}, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	_, _ = theirCommands.Close(), theirReplies.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _, _, _ = cmd.Wait(), commands.Close(), replies.Close(), os.RemoveAll(profile)
	})
	must(t, replies.SetReadDeadline(time.Now().Add(5*time.Minute)))

	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{}, nil)
	}
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil)
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) next() message {
	data, err := b.replies.ReadBytes(0)
	must(b.t, err)
	var m message
	must(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded":
		b.problems = append(b.problems, string(m.Params))
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		must(b.t, json.Unmarshal(m.Params, &event))
		if address := event.Request.URL; address != b.page && address != "data:," {
			b.problems = append(b.problems, "request for "+address)
		}
	}
	return m
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.sent++
	command := object{"id": b.sent, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	must(b.t, err)
	m := b.next()
	for m.ID != b.sent {
		m = b.next()
	}
	if m.Error != nil {
		b.t.Fatalf("%s: %s", method, m.Error)
	}
	if result != nil {
		must(b.t, json.Unmarshal(m.Result, result))
	}
}

func (b *browser) open(page string) {
	path := filepath.Join(b.t.TempDir(), "plan.html")
	must(b.t, os.WriteFile(path, []byte(page), 0o644))
	b.page, b.loaded = (&url.URL{Scheme: "file", Path: path}).String(), false
	b.call("Page.navigate", object{"url": b.page}, nil)
	for !b.loaded || b.eval("location.href+document.readyState") != b.page+"complete" {
		if !b.loaded {
			b.next()
		}
	}
}

func (b *browser) eval(expression string) string {
	var reply struct {
		Result struct{ Value, Description string }
	}
	b.call("Runtime.evaluate", object{"expression": "Promise.resolve(" + expression + ").then(String)", "awaitPromise": true}, &reply)
	return reply.Result.Value + reply.Result.Description
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%.300s is %.900q, want %q", expression, got, want)
	}
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "text": key}
		if code, named := map[string]int{"Enter": 13, "Escape": 27, "Tab": 9}[key]; named {
			event["windowsVirtualKeyCode"], event["text"] = code, map[string]string{"Enter": "\r"}[key]
		}
		b.call("Input.dispatchKeyEvent", event, nil)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key}, nil)
	}
}

func (b *browser) search(text string) {
	b.press("Escape", "/")
	b.call("Input.insertText", object{"text": text}, nil)
}

// click uses the mouse, so it fails on what is hidden or covered.
func (b *browser) click(selector string) {
	b.t.Helper()
	var x, y float64
	at := b.eval(fmt.Sprintf(`(async e => {
		// Changes are laid out only as they near the window, which moves what is below them.
		for (let frames = 0, still = 0, last; frames < 60; frames++) {
			e.scrollIntoView({block: "center", inline: "nearest"});
			await new Promise(requestAnimationFrame);
			const r = e.getClientRects()[0], x = r.x + r.width / 2, y = r.y + r.height / 2;
			still = y === last && e.contains(document.elementFromPoint(x, y)) ? still + 1 : 0;
			if (still === 2) return x + " " + y;
			last = y;
		}
		return "it is covered";
	})(document.querySelector(%q))`, selector))
	if _, err := fmt.Sscan(at, &x, &y); err != nil {
		b.t.Fatalf("clicking %s: %s", selector, at)
	}
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

// run tests the page of a plan, which must neither log nor request anything.
func (b *browser) run(t *testing.T, name string, p *plan.Plan, test func()) {
	t.Run(name, func(t *testing.T) {
		b.t, b.problems = t, nil
		b.open(shown(t, p, "html"))
		test()
		if b.expect("1", "1"); len(b.problems) > 0 {
			t.Error(strings.Join(b.problems, "\n"))
		}
	})
}
