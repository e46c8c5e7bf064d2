package tfstate

import (
	"encoding/json"
	"strings"
	"testing"
)

const shopMapping = `{
	"resources": {"shop_item": {"tok": "shop:index/item:Item", "fields": {"id": {"name": "itemId"}}}},
	"provider": {"resources": {"shop_item": {
		"id": {"type": 4, "optional": true, "computed": true},
		"arn": {"type": 4, "computed": true},
		"display_name": {"type": 4, "optional": true},
		"password": {"type": 4, "optional": true, "sensitive": true},
		"size": {"type": 3, "optional": true},
		"s3_2_key": {"type": 4, "optional": true},
		"tags": {"type": 6, "optional": true, "element": {"schema": {"type": 4}}},
		"timeouts": {"type": 6, "optional": true, "element": {"resource": {"create": {"type": 4}, "delete": {"type": 4}}}},
		"anything": {"type": 8, "optional": true},
		"limit": {"type": 5, "optional": true, "maxItems": 1, "element": {"resource": {"max_age": {"type": 3, "optional": true}}}},
		"policy": {"type": 5, "optional": true, "element": {"resource": {"to_whom": {"type": 4, "required": true}}}}
	}}}}`

func convertItem(t *testing.T, state string) (Recorded, error) {
	t.Helper()
	m, err := ParseMapping([]byte(shopMapping))
	if err != nil {
		t.Fatal(err)
	}
	return m.Convert(mustRead(t, state)[0])
}

func TestConvert(t *testing.T) {
	const step = `{"type": "get_attr", "value": `
	for _, c := range []struct{ name, instance, inputs, outputs, delta string }{
		{"only what can be set is an input", `"attributes": {"arn": "a", "display_name": "", "size": null}`,
			`{}`, `{"arn":"a","displayName":""}`, `{"obj":{}}`},
		{"names that do not lead back", `"attributes": {"id": "7", "s3_2_key": "k"}`,
			`{"itemId":"7","s32Key":"k"}`, `{"itemId":"7","s32Key":"k"}`, `{"obj":{"renamed":{"itemId":"id","s32Key":"s3_2_key"}}}`},
		{"the keys of a map are data", `"attributes": {"tags": {"cost_center": "x"}}`,
			`{"tags":{"cost_center":"x"}}`, `{"tags":{"cost_center":"x"}}`, `{"obj":{"ps":{"tags":{"map":{}}}}}`},
		{"a single block", `"attributes": {"limit": [{"max_age": 1.5}]}`,
			`{"limit":{"maxAge":1.5}}`, `{"limit":{"maxAge":1.5}}`, `{"obj":{"ps":{"limit":{"plu":{"i":{"obj":{}}}}}}}`},
		{"a single block that is absent", `"attributes": {"limit": []}`, `{}`, `{}`, `{"obj":{"ps":{"limit":{"plu":{"i":{}}}}}}`},
		{"timeouts stay behind", `"attributes": {"timeouts": {"create": null, "delete": "2m"}}`, `{}`, `{}`, `{"obj":{}}`},
		{"a list is plural", `"attributes": {"policy": [{"to_whom": "a"}]}`, `{"policies":[{"toWhom":"a"}]}`, `{"policies":[{"toWhom":"a"}]}`,
			`{"obj":{"ps":{"policies":{"arr":{"el":{"0":{"obj":{}}}}}},"renamed":{"policies":"policy"}}}`},
		{"an integer beyond a float", `"attributes": {"size": 9007199254740993}`,
			`{"size":"9007199254740993"}`, `{"size":"9007199254740993"}`, `{"obj":{"ps":{"size":{"num":{}}}}}`},
		{"a value of any type", `"attributes": {"anything": {"value": [1], "type": ["list", "number"]}}`,
			`{"anything":[1]}`, `{"anything":[1]}`, `{"obj":{"ps":{"anything":{"replace":{"raw":{"type":["list","number"],"value":[1]}}}}}}`},
		{"what an older provider wrote", `"attributes": {"tags": ["a"], "dropped": 1}`, `{}`, `{}`,
			`{"obj":{"ps":{"?dropped":{"replace":{"raw":1}},"tags":{"replace":{"raw":["a"]}}},"renamed":{"?dropped":"dropped"}}}`},
		{"sensitive in the schema, and repeated", `"attributes": {"password": "hunter2-hunter2", "arn": "arn:hunter2-hunter2"}`,
			`{"password":"(secret)"}`, `{"arn":"(secret)","password":"(secret)"}`, ""},
		{"sensitive in the state", `"attributes": {"tags": {"a": "x", "b": "y"}, "policy": [{"to_whom": "p"}, {"to_whom": "q"}]}, "sensitive_attributes": [
			[` + step + `"tags"}, {"type": "index", "value": {"value": "a", "type": "string"}}],
			[` + step + `"policy"}, {"type": "index", "value": {"value": 1, "type": "number"}}, ` + step + `"to_whom"}]]`,
			`{"policies":[{"toWhom":"p"},{"toWhom":"(secret)"}],"tags":{"a":"(secret)","b":"y"}}`,
			`{"policies":[{"toWhom":"p"},{"toWhom":"(secret)"}],"tags":{"a":"(secret)","b":"y"}}`, ""},
		{"sensitive in a set", `"attributes": {"policy": [{"to_whom": "p"}]}, "sensitive_attributes": [
			[` + step + `"policy"}, {"type": "index", "value": {"value": {"to_whom": "p"}, "type": ["object", {"to_whom": "string"}]}}]]`,
			`{"policies":"(secret)"}`, `{"policies":"(secret)"}`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, err := convertItem(t, stateOf(resourceOf("", "a", "{"+c.instance+"}")))
			if err != nil {
				t.Fatal(err)
			}
			outputs := r.Outputs.Masked().(map[string]any)
			delete(outputs, deltaKey)
			shown, _ := json.Marshal(outputs)
			if r.Inputs.String() != c.inputs || string(shown) != c.outputs {
				t.Errorf("inputs %s\nwant   %s\noutputs %s\nwant    %s", r.Inputs, c.inputs, shown, c.outputs)
			}
			if delta, _ := json.Marshal(r.Outputs.Get(deltaKey).Revealed()); c.delta != "" && string(delta) != c.delta {
				t.Errorf("delta %s\nwant  %s", delta, c.delta)
			}
			if strings.Contains(r.Outputs.String(), `"raw"`) {
				t.Errorf("a value that nobody has looked at is not secret: %s", r.Outputs)
			}
		})
	}
}

func TestConvertKeepsWhatTheProviderNeeds(t *testing.T) {
	r, err := convertItem(t, stateOf(resourceOf("", "a", `{"schema_version": 2, "private": "bnVsbA==", "attributes": {"id": "7"}}`)))
	if meta := r.Outputs.Get(metaKey).Text(); err != nil || r.ID != "7" || meta != `{"private_state":"bnVsbA==","schema_version":"2"}` {
		t.Errorf("id %q, %s, %v", r.ID, meta, err)
	}
}

func TestSensitiveOutputs(t *testing.T) {
	outputs := `{"outputs": {"a": {"value": "ann", "sensitive": true}, "b": {"value": "bob"}, "c": {"value": {"name": "cy"}, "sensitive": true}}, `
	r, err := convertItem(t, outputs+stateOf(resourceOf("", "a", `{"attributes": {"tags": {"a": "ann", "b": "bob", "c": "cy"}}}`))[1:])
	if got := r.Outputs.Get("tags").String(); err != nil || got != `{"a":"(secret)","b":"bob","c":"cy"}` {
		t.Errorf("%s, %v", got, err)
	}
}

func TestSpecialValuesAreRefused(t *testing.T) {
	_, err := convertItem(t, stateOf(resourceOf("", "a", `{"attributes": {"tags": {"4dabf18193072939515e22adb298388d": "x"}}}`)))
	if err == nil || !strings.Contains(err.Error(), "shop_item.a has a value that Pulumi would take for a file") {
		t.Error(err)
	}
}
