package config

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the JSON Schemas under docs/schema")

// schema is the part of JSON Schema that the files need.
type schema struct {
	Version          string            `json:"$schema,omitempty"`
	Title            string            `json:"title,omitempty"`
	Description      string            `json:"description,omitempty"`
	Type             string            `json:"type,omitempty"`
	Enum             []string          `json:"enum,omitempty"`
	Pattern          string            `json:"pattern,omitempty"`
	ExclusiveMinimum *int              `json:"exclusiveMinimum,omitempty"`
	Items            *schema           `json:"items,omitempty"`
	AnyOf            []schema          `json:"anyOf,omitempty"`
	Required         []string          `json:"required,omitempty"`
	Properties       map[string]schema `json:"properties,omitempty"`
	// Additional is false or a schema.
	Additional json.RawMessage `json:"additionalProperties,omitempty"`
}

func tableSchema(t *testing.T, valid []field, in scope) schema {
	s := schema{Type: "object", Properties: map[string]schema{}, Additional: json.RawMessage("false")}
	for _, f := range valid {
		if f.scope&in == 0 {
			continue
		}
		property := fieldSchema(t, f, in)
		property.Description = f.help
		s.Properties[string(f.key)] = property
		if f.required {
			s.Required = append(s.Required, string(f.key))
		}
	}
	return s
}

func fieldSchema(t *testing.T, f field, in scope) schema {
	if f.key == KeyEngines {
		engine := tableSchema(t, f.fields, in)
		engine.Additional = marshal(t, schema{AnyOf: []schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}})
		return schema{Type: "object", Additional: marshal(t, engine)}
	}
	if f.fields != nil {
		return tableSchema(t, f.fields, in)
	}
	choices := slices.DeleteFunc(slices.Clone(f.shape.choices), func(name string) bool {
		return name == "full" && in != inPersonal
	})
	forms := map[form]schema{
		formText:     {Type: "string", Enum: choices},
		formList:     {Type: "array", Items: &schema{Type: "string"}},
		formSwitch:   {Type: "boolean"},
		formCount:    {Type: "integer", ExclusiveMinimum: new(0)},
		formAmount:   {Type: "number", ExclusiveMinimum: new(0)},
		formPaths:    {Type: "object", Additional: marshal(t, schema{Type: "string"})},
		formNumber:   {Type: "number"},
		formDuration: {Type: "string", Pattern: `[A-Za-z]\s*$`},
	}
	var options []schema
	for one := formText; one <= formDuration; one <<= 1 {
		if f.shape.forms&one != 0 {
			options = append(options, forms[one])
		}
	}
	if len(options) == 1 {
		return options[0]
	}
	return schema{AnyOf: options}
}

func marshal(t *testing.T, s schema) []byte {
	t.Helper()
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(data, '\n')
}

func TestSchemasAreCurrent(t *testing.T) {
	t.Parallel()
	for _, file := range []struct {
		name, title string
		scope       scope
	}{
		{"goal", "A goal (.goal/goals/NAME.toml)", inGoal},
		{"loop", "A loop, schedule or reminder (.goal/loops/NAME.toml)", inLoop},
		{"repository", "A repository's defaults (.goal.toml)", inRepo},
		{"personal", "Personal defaults (goal/config.toml)", inPersonal},
	} {
		s := tableSchema(t, fields, file.scope)
		s.Version, s.Title = "http://json-schema.org/draft-07/schema#", file.title
		path := filepath.Join("docs", "schema", file.name+".json")
		if *update {
			if err := os.WriteFile(filepath.Join(repoRoot, path), marshal(t, s), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(marshal(t, s)), readRepoFile(t, path)); diff != "" {
			t.Errorf("%s is stale; run go test ./core/config -run Schema -update\n%s", path, diff)
		}
	}
}

const repoRoot = "../.."

func readRepoFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repoRoot, path))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
