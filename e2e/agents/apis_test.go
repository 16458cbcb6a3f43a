//go:build e2e

package agents_test

import (
	"encoding/json"
	"fmt"
	"io"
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
	write: func(w io.Writer, c *call) {
		id, block, delta, reason := "last", `"type":"text","text":""`, `"type":"text_delta","text":`+quoted(lastWords), "end_turn"
		if c != nil {
			id, reason = c.id, "tool_use"
			block = fmt.Sprintf(`"type":"tool_use","id":%q,"name":%q,"input":{}`, c.id, c.Name)
			delta = `"type":"input_json_delta","partial_json":` + quoted(c.input)
		}
		event(w, "message_start", `,"message":{"id":"msg_`+id+`","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`)
		event(w, "content_block_start", `,"index":0,"content_block":{`+block+`}`)
		event(w, "content_block_delta", `,"index":0,"delta":{`+delta+`}`)
		event(w, "content_block_stop", `,"index":0`)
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
	write: func(w io.Writer, c *call) {
		item := `"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quoted(lastWords) + `}]`
		if c != nil {
			item = fmt.Sprintf(`"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%s`, c.id, c.Namespace, c.Name, quoted(c.input))
		}
		event(w, "response.created", `,"response":{"id":"response"}`)
		event(w, "response.output_item.done", `,"item":{`+item+`}`)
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
	write: func(w io.Writer, c *call) {
		part := `"text":` + quoted(lastWords)
		if c != nil {
			part = fmt.Sprintf(`"functionCall":{"id":%q,"name":%q,"args":%s}`, c.id, c.Name, c.input)
		}
		fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[{%s}]},"finishReason":"STOP"}]}`+"\n\n", part)
	},
}
