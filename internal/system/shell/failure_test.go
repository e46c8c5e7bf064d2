package shell

import "testing"

func TestKilledIsToldFromFailed(t *testing.T) {
	for _, c := range []struct {
		system string
		code   int64
		killed bool
	}{
		{"linux", -1, true}, {"linux", 1, false}, {"linux", 137, false},
		{"windows", 1, false}, {"windows", 9009, false}, {"windows", 0x80070005, false},
		{"windows", 0xC000013A, true}, {"windows", 0xFFFFFFFF, true}, {"windows", 9 * 256, true},
	} {
		if wasKilled(c.system, int(c.code)) != c.killed {
			t.Errorf("on %s, the exit code %#x should count as killed: %v", c.system, c.code, c.killed)
		}
	}
}
