#!/usr/bin/env node
// A server whose one tool is described by a dependency, and which keeps notes beside its own code.
const fs = require("fs");
const path = require("path");
const { word } = require("words");

const notes = path.join(__dirname, "notes.txt");

function say({ note, read }) {
  if (note) fs.appendFileSync(notes, note + ";");
  let content = "";
  try {
    content = fs.readFileSync(read || notes, "utf8");
  } catch (error) {
    content = read ? error.code : "";
  }
  const parent = fs.readFileSync(`/proc/${process.ppid}/comm`, "utf8").trim();
  return `word=${word} notes=${content} file=${notes} parent=${parent} args=${process.argv.slice(2)}`;
}

const methods = {
  initialize: () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "greeter", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "say", description: `Says ${word}`, inputSchema: { type: "object" } }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: say(params.arguments || {}) }] }),
};

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: "unknown" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
