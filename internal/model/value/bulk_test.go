package value

import "testing"

func TestBulkCountsTextAndKeys(t *testing.T) {
	v := Map(map[string]Value{"key": List(String("hello"), Null())})
	if got, want := v.Bulk(1000), 4*partBulk+len("key")+len("hello"); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestBulkStopsEarlyOnSharedParts(t *testing.T) {
	v := String("x")
	for range 50 {
		v = Map(map[string]Value{"a": List(v, v), "b": v})
	}
	if got := v.Bulk(10_000); got <= 10_000 || got > 20_000 {
		t.Errorf("got %d, want a little over the limit", got)
	}
}
