//go:build e2e

package agents_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// messages is Anthropic's Messages API.
var messages = api{
	path: "/messages",
	read: func(body []byte) (_ []offer, results []string, err error) {
		var request struct {
			Tools    []offer
			Messages []struct{ Content json.RawMessage }
		}
		err = json.Unmarshal(body, &request)
		for _, message := range request.Messages {
			var blocks []struct {
				Type    string
				Content json.RawMessage
			}
			_ = json.Unmarshal(message.Content, &blocks) // It may be a string.
			for _, block := range blocks {
				if block.Type == "tool_result" {
					results = append(results, string(block.Content))
				}
			}
		}
		return request.Tools, results, err
	},
	write: func(w io.Writer, calls []call) {
		id, reason := "last", "end_turn"
		if calls != nil {
			id, reason = calls[0].id, "tool_use"
		}
		event(w, "message_start", `,"message":{"id":"msg_`+id+`","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`)
		block := func(index int, start, delta string) {
			event(w, "content_block_start", fmt.Sprintf(`,"index":%d,"content_block":{%s}`, index, start))
			event(w, "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{%s}`, index, delta))
			event(w, "content_block_stop", fmt.Sprintf(`,"index":%d`, index))
		}
		if calls == nil {
			block(0, `"type":"text","text":""`, `"type":"text_delta","text":`+quoted(lastWords))
		}
		for i, c := range calls {
			start := fmt.Sprintf(`"type":"tool_use","id":%q,"name":%q,"input":{}`, c.id, c.Name)
			block(i, start, `"type":"input_json_delta","partial_json":`+quoted(c.input))
		}
		event(w, "message_delta", `,"delta":{"stop_reason":"`+reason+`"},"usage":{"output_tokens":1}`)
		event(w, "message_stop", "")
	},
}

// responses is OpenAI's Responses API, where a tool may be a namespace of others.
var responses = api{
	path: "/responses",
	read: func(body []byte) (offers []offer, results []string, err error) {
		var request struct {
			Tools []struct {
				offer
				Tools []offer
			}
			Input []struct {
				Type   string
				Output json.RawMessage
			}
		}
		err = json.Unmarshal(body, &request)
		for _, tool := range request.Tools {
			if tool.Tools == nil {
				offers = append(offers, tool.offer)
			}
			for _, inner := range tool.Tools {
				offers = append(offers, offer{tool.Name, inner.Name, inner.Description})
			}
		}
		for _, item := range request.Input {
			if item.Type == "function_call_output" {
				results = append(results, string(item.Output))
			}
		}
		return offers, results, err
	},
	write: func(w io.Writer, calls []call) {
		event(w, "response.created", `,"response":{"id":"response"}`)
		item := func(members string) { event(w, "response.output_item.done", `,"item":{`+members+`}`) }
		if calls == nil {
			item(`"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quoted(lastWords) + `}]`)
		}
		for _, c := range calls {
			item(fmt.Sprintf(`"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%s`, c.id, c.Namespace, c.Name, quoted(c.input)))
		}
		event(w, "response.completed", `,"response":{"id":"response"}`)
	},
}

// generateContent is Google's Gemini API.
var generateContent = api{
	path: ":streamGenerateContent",
	read: func(body []byte) (offers []offer, results []string, err error) {
		var request struct {
			Tools    []struct{ FunctionDeclarations []offer }
			Contents []struct {
				Parts []struct {
					FunctionResponse *struct{ Response json.RawMessage }
				}
			}
		}
		err = json.Unmarshal(body, &request)
		for _, tool := range request.Tools {
			offers = append(offers, tool.FunctionDeclarations...)
		}
		for _, content := range request.Contents {
			for _, part := range content.Parts {
				if part.FunctionResponse != nil {
					results = append(results, string(part.FunctionResponse.Response))
				}
			}
		}
		return offers, results, err
	},
	write: func(w io.Writer, calls []call) {
		var parts []string
		for _, c := range calls {
			parts = append(parts, fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, c.id, c.Name, c.input))
		}
		all := cmp.Or(strings.Join(parts, ","), `{"text":`+quoted(lastWords)+`}`)
		fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`+"\n\n", all)
	},
}
