package acp

import (
	"cmp"
	"encoding/json"
)

// withKey returns the JSON object document, which may be empty, with value at a path of keys.
func withKey[Value any](document []byte, value Value, keys ...string) ([]byte, error) {
	if len(keys) == 0 {
		return json.Marshal(value)
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(string(document), "null")), &object); err != nil {
		return nil, err
	}
	if object == nil {
		object = map[string]json.RawMessage{}
	}
	inner, err := withKey(object[keys[0]], value, keys[1:]...)
	if err != nil {
		return nil, err
	}
	object[keys[0]] = inner
	return json.Marshal(object)
}
