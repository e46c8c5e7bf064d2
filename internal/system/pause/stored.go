package pause

import (
	"errors"
	"fmt"
	"time"

	"github.com/platc/platc/internal/model/value"
)

type namedDuration struct {
	name     string
	duration *time.Duration
}

func (p *Pause) durations() []namedDuration {
	return []namedDuration{{"delay", &p.Delay}, {"every", &p.Every}, {"timeout", &p.Timeout}}
}

// Value is the pause as it is kept in state: a map of delay, every, timeout and until, less those that are not set.
func (p Pause) Value() value.Value {
	fields := map[string]value.Value{}
	for _, field := range p.durations() {
		if *field.duration != 0 {
			fields[field.name] = value.String(field.duration.String())
		}
	}
	if !p.Until.IsNull() {
		fields["until"] = p.Until
	}
	return value.Map(fields)
}

// FromValue reads what Value gave. Null is a pause that does not wait.
func FromValue(v value.Value) (Pause, error) {
	if v.Kind() != value.KindMap && !v.IsNull() {
		return Pause{}, fmt.Errorf("a recorded wait must be a map, not of type %s", v.Kind())
	}
	var p Pause
	for _, field := range p.durations() {
		stored := v.Get(field.name)
		if stored.IsNull() {
			continue
		}
		duration, err := time.ParseDuration(stored.Text())
		if err != nil || duration < 0 {
			return Pause{}, fmt.Errorf("the %s of a recorded wait is %s, which is not a duration", field.name, stored)
		}
		*field.duration = duration
	}
	if until := v.Get("until"); !until.IsNull() {
		// Read without its key, a state has only a placeholder for a secret.
		if !until.IsSecret() && until.Get("run").IsNull() && until.Get("http").IsNull() {
			return Pause{}, errors.New("the condition of a recorded wait has neither run nor http")
		}
		p.Until = until
	}
	return p, nil
}
