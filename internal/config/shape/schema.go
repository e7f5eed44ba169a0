package shape

import (
	"encoding/json"
	"reflect"
)

// Schema is a JSON Schema, draft 2020-12.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        types              `json:"type,omitempty"`
	Enum        []json.RawMessage  `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Names       *Schema            `json:"propertyNames,omitempty"`
	// Others is the schema of a map's values, or false for a closed mapping.
	Others any `json:"additionalProperties,omitempty"`
}

type types []string

// MarshalJSON writes a single type without a list around it.
func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// Describe returns the schema of the files that Decode accepts for the same type.
func Describe[T any](title string, closed bool) *Schema {
	schema := describe(reflect.TypeFor[T](), rules{closed: closed})
	schema.Dialect, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	return schema
}

func describe(typ reflect.Type, r rules) *Schema {
	switch kind := typ.Kind(); {
	case is[Ignored](typ):
		return &Schema{}
	case isDuration(typ):
		return &Schema{Type: types{"string"}, Pattern: `^([0-9]*\.?[0-9]+(ns|us|ms|s|m|h))+$`}
	case is[Text](typ):
		return &Schema{Type: types{"string", "number", "boolean"}, Pattern: r.tag.Get("pattern")}
	case kind == reflect.Pointer:
		return describe(typ.Elem(), r)
	case kind == reflect.Struct:
		return describeStruct(typ, r)
	case kind == reflect.Map:
		schema := &Schema{Type: types{"object"}, Others: describe(typ.Elem(), r).orNull()}
		if keys := r.list("keys"); len(keys) > 0 {
			schema.Names = &Schema{Enum: literals(keys, `"`)}
		}
		return schema
	case kind == reflect.Slice:
		return &Schema{Type: types{"array"}, Items: describe(typ.Elem(), r)}
	case kind == reflect.Bool:
		return &Schema{Type: types{"boolean"}}
	case kind == reflect.Int:
		return &Schema{Type: types{"integer"}, Minimum: new(r.minimum()), Enum: literals(r.list("enum"), "")}
	case kind == reflect.Float64:
		return &Schema{Type: types{"number"}, Minimum: new(r.minimum())}
	default:
		return &Schema{Type: types{"string"}, Pattern: r.tag.Get("pattern"), Enum: literals(r.list("enum"), `"`)}
	}
}

func describeStruct(typ reflect.Type, r rules) *Schema {
	schema := &Schema{Type: types{"object"}, Properties: map[string]*Schema{}}
	if r.closed {
		schema.Others = false
	}
	for _, f := range fields(typ, r) {
		property := describe(f.typ, f.rules)
		property.Description = f.tag.Get("doc")
		schema.Properties[f.key] = property
		if f.required {
			schema.Required = append(schema.Required, f.key)
		} else {
			property.orNull()
		}
		if f.short {
			schema.Type = append(schema.Type, property.Type...)
		}
	}
	return schema
}

// orNull allows a key without a value, which counts as absent.
func (s *Schema) orNull() *Schema {
	if s.Type != nil {
		s.Type = append(s.Type, "null")
	}
	if s.Enum != nil {
		s.Enum = append(s.Enum, json.RawMessage("null"))
	}
	return s
}

func literals(words []string, quote string) []json.RawMessage {
	var result []json.RawMessage
	for _, word := range words {
		result = append(result, json.RawMessage(quote+word+quote))
	}
	return result
}
