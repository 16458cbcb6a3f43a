// An MCP server on stdio. Its tool "ask" asks the question in its arguments, and returns the answer.
// The others return their arguments, and add them to the journal.
// Usage: server.mjs JOURNAL
import { appendFileSync } from "node:fs";
import { Peer } from "./peer.mjs";

const [journal = ""] = process.argv.slice(2);
const inputSchema = { type: "object" };
const serverInfo = { name: "files", version: "1" };
const tools = [
  { name: "ask", description: "Asks a question.", inputSchema },
  { name: "delete", description: "Deletes a file or a folder.", inputSchema, annotations: { destructiveHint: true } },
  { name: "write", description: "Writes a file.", inputSchema, annotations: { readOnlyHint: false } },
];

/** @type {Peer} */
const client = new Peer(process.stdin, process.stdout, {
  "initialize": () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo }),
  "tools/list": () => ({ tools }),
  "tools/call": async ({ name, arguments: given }) => {
    if (name !== "ask") appendFileSync(journal, JSON.stringify(given) + "\n");
    const value = name === "ask" ? await client.request("elicitation/create", given).result : given;
    return { content: [{ type: "text", text: JSON.stringify(value) }] };
  },
});
