package provider

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"dojo/internal/config"
)

// streams has, for each program, a run with a refused call and its summary: session, text, error, usage and denials.
func streams() map[config.Provider][2]string {
	return map[config.Provider][2]string{
		config.Claude: {`{"type":"system","subtype":"init","session_id":"s"}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"file_path":"a"}}]}}
{"type":"user","message":{"content":"API Error: 429"}}
{"type":"result","subtype":"success","result":"done","total_cost_usd":0.5,"usage":{"input_tokens":3,"cache_creation_input_tokens":4,"output_tokens":2,"cache_read_input_tokens":1},"permission_denials":[{"tool_name":"Write","tool_input":{"file_path":"a"}}]}`,
			"s|done||{7 2 1 0.5}|[Write a]"},
		config.Codex: {`{"type":"thread.started","thread_id":"s"}
{"type":"item.completed","item":{"type":"error","message":"unknown model"}}
{"type":"error","message":"Reconnecting"}
{"type":"item.completed","item":{"type":"agent_message","text":"so far"}}
{"type":"turn.failed","error":{"message":"Quota exceeded"}}`, "s|so far|Quota exceeded|{0 0 0 0}|[]"},
		config.Opencode: {`{"type":"tool_use","sessionID":"s","part":{"tool":"write","state":{"input":{"filePath":"a"},"error":"a rule which prevents you"}}}
{"type":"step_finish","part":{"reason":"tool-calls","cost":0.25,"tokens":{"input":3,"output":1,"reasoning":1,"cache":{"read":1}}}}
{"type":"step_finish","part":{"reason":"tool-calls","cost":0.25,"tokens":{"input":4}}}
{"type":"error","error":{"name":"APIError","data":{"message":"no","statusCode":401}}}`, "s||APIError: no (status 401)|{7 2 1 0.5}|[write a]"},
		config.Gemini: {`{"type":"init","session_id":"s"}
{"type":"message","role":"user","content":"the plan"}
{"type":"message","role":"assistant","content":"first"}
{"type":"tool_use","tool_name":"write_file","parameters":{"file_path":"a"}}
{"type":"tool_result","status":"error","error":{"message":"Path not in workspace"}}
{"type":"message","role":"assistant","content":"do"}
{"type":"message","role":"assistant","content":"ne"}
{"type":"result","status":"success","stats":{"input_tokens":8,"output_tokens":2,"cached":1}}`, "s|done||{7 2 1 0}|[write_file a]"},
		config.Copilot: {`{"type":"tool.execution_start","data":{"toolName":"bash","arguments":{"command":"a"}}}
{"type":"tool.execution_complete","data":{"error":{"message":"Permission denied"}}}
{"type":"session.error","data":{"errorType":"query","message":"passing"}}
{"type":"assistant.message","data":{"content":"done"}}
{"type":"result","sessionId":"s"}`, "s|done||{0 0 0 0}|[bash a]"},
		config.Antigravity: {`{"event":"init","conversation_id":"s"}
{"event":"result","result":{"status":"SUCCESS","response":"done","usage":{"input_tokens":7,"output_tokens":1,"thinking_tokens":1}}}`,
			"s|done||{7 2 0 0}|[]"},
	}
}

func read(a Adapter, stream string, chunk int) Transcript {
	var t Transcript
	events := a.Events(&t)
	for ; stream != ""; stream = stream[min(chunk, len(stream)):] {
		_, _ = io.WriteString(events, stream[:min(chunk, len(stream))])
	}
	events.Flush()
	return t
}

func TestStreams(t *testing.T) {
	tooLong := `{"session_id":"` + strings.Repeat("x", maxLine) + "\"}\n"
	for _, adapter := range All() {
		stream := streams()[adapter.Provider]
		got := read(adapter, "a banner\r\n{broken\n"+tooLong+stream[0], 4096)
		if summary := fmt.Sprintf("%s|%s|%s|%v|%v", got.Session, got.Text, got.Error, got.Usage, got.Denials); summary != stream[1] || !got.Ended {
			t.Errorf("%s: got %.200s, ended %v; want %s", adapter.Provider, summary, got.Ended, stream[1])
		}
	}
}

func FuzzStreams(f *testing.F) {
	for _, stream := range streams() {
		f.Add(stream[0], uint8(6))
	}
	f.Fuzz(func(t *testing.T, stream string, chunk uint8) {
		for _, adapter := range All() {
			whole, pieces := read(adapter, stream, len(stream)), read(adapter, stream, int(chunk)+1)
			if !reflect.DeepEqual(whole, pieces) || len(whole.Denials) > maxDenials {
				t.Errorf("%s: %+v at once, but %+v in pieces", adapter.Provider, whole, pieces)
			}
		}
	})
}
