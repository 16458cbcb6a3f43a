// Plays the people of a team. Each has the TypeScript SDK's client and a browser profile of their own.
// Usage: people.mjs CHROMIUM ENDPOINT. It reads [person, action, argument] from each line, and prints the outcome.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import * as mcp from "@modelcontextprotocol/client";
import { launch } from "./chromium.mjs";
import { openTabs } from "./tabs.mjs";

const [executablePath, endpoint] = process.argv.slice(2);
const browser = await launch(executablePath);
// The clients' redirects arrive here.
const site = createServer((_, res) => res.end("The agent.")).listen(0, "127.0.0.1");
await once(site, "listening");
const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}`;

/** @implements {mcp.OAuthClientProvider} */
class Credentials {
  redirectUrl = `${origin}/callback`;
  clientMetadata = { client_name: "agent", application_type: "native", redirect_uris: [this.redirectUrl], token_endpoint_auth_method: "none" };
  /** @type {{client?: mcp.StoredOAuthClientInformation, tokens?: mcp.StoredOAuthTokens, discovery?: mcp.OAuthDiscoveryState, verifier?: string, address?: URL}} */
  kept = {};
  clientInformation() { return this.kept.client; }
  /** @param {mcp.StoredOAuthClientInformation} client */
  saveClientInformation(client) { this.kept.client = client; }
  tokens() { return this.kept.tokens; }
  /** @param {mcp.StoredOAuthTokens} tokens */
  saveTokens(tokens) { this.kept.tokens = tokens; }
  discoveryState() { return this.kept.discovery; }
  /** @param {mcp.OAuthDiscoveryState} discovery */
  saveDiscoveryState(discovery) { this.kept.discovery = discovery; }
  codeVerifier() { return String(this.kept.verifier); }
  /** @param {string} verifier */
  saveCodeVerifier(verifier) { this.kept.verifier = verifier; }
  /** @param {URL} address */
  redirectToAuthorization(address) { this.kept.address = address; }
}

/**
 * @param {string} name
 * @returns {Promise<Record<string, (argument: string) => Promise<string>>>}
 */
async function newPerson(name) {
  const context = await browser.newContext({ ignoreHTTPSErrors: true, permissions: ["clipboard-read", "clipboard-write"] });
  const { actions, page } = await openTabs(context, name);
  const { open, link } = actions;
  const credentials = new Credentials();
  /** @type {mcp.Client} */
  let client;

  /** @param {string} kind has "modern" for that era, and "opens" for a client that opens addresses itself. */
  async function connect(kind) {
    const transport = new mcp.StreamableHTTPClientTransport(new URL(endpoint), { authProvider: credentials });
    client = new mcp.Client({ name: "agent", version: "1" }, kind.includes("modern") ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {});
    if (kind.includes("opens")) {
      client.registerCapabilities({ elicitation: { url: {} } });
      client.setRequestHandler("elicitation/create", async ({ params }) => {
        if ("url" in params) await open(params.url).then(() => link("Link notes"));
        return { action: "accept" };
      });
    }
    // "fills" allows each call in a form, and "allows" does so on the page that it is asked to open.
    if (kind.includes("fills") || kind.includes("allows")) {
      client.registerCapabilities({ elicitation: kind.includes("fills") ? { form: {} } : { url: {} } });
      client.setRequestHandler("elicitation/create", async ({ params }) => {
        if (!("url" in params)) return { action: "accept", content: { decision: "once" } };
        return open(params.url).then(() => actions.click("Allow once")).then(() => ({ action: "accept" }));
      });
    }
    try {
      await client.connect(transport);
      return "connected";
    } catch (error) {
      if (credentials.tokens() || !credentials.kept.address) throw error;
      await open(credentials.kept.address.href);
      await transport.finishAuth(new URL(page().url()).searchParams);
      return connect(kind);
    }
  }

  return {
    ...actions, connect,
    useClient: async (id) => {
      credentials.kept.client = { client_id: id };
      return id;
    },
    // Has the agent get a new token, with the person's groups as they are now.
    reconnect: (kind) => {
      credentials.kept.tokens = undefined;
      return connect(kind);
    },
    list: async () => (await client.listTools()).tools.map((tool) => tool.name).join(" "),
    // A tool's name may be followed by its arguments.
    call: async (line) => {
      const [tool, given = "{}"] = line.split(/ (.*)/);
      return (await client.callTool({ name: tool, arguments: JSON.parse(given) })).content.map((part) => ("text" in part ? part.text : "")).join("");
    },
    token: async (kind) => String(kind === "id" ? credentials.tokens()?.id_token : credentials.tokens()?.access_token),
    // Begins a session from a page at some address, as a client in a browser would.
    fetchFrom: async (address) => {
      await page().goto(address);
      return page().evaluate(async ([url, token]) => {
        /** @param {Record<string, string>} headers */
        const post = (headers) => fetch(url, { method: "POST", headers, body: `{"jsonrpc":"2.0","id":1,"method":"initialize"}` });
        const about = /resource_metadata="(.*?)"/.exec((await post({})).headers.get("WWW-Authenticate") ?? "")?.[1] ?? "";
        const metadata = await (await fetch(about, { headers: { "Mcp-Protocol-Version": "2025-11-25" } })).text();
        const session = (await post({ "Authorization": `Bearer ${token}`, "Content-Type": "application/json" })).headers.get("Mcp-Session-Id");
        return `${metadata} session: ${Boolean(session)}`;
      }, [endpoint, String(credentials.tokens()?.access_token)]);
    },
  };
}

/** @type {Record<string, Awaited<ReturnType<typeof newPerson>>>} */
const people = {};
for await (const line of createInterface({ input: process.stdin })) {
  const [name, action, argument] = JSON.parse(line);
  people[name] ??= await newPerson(name);
  console.log(JSON.stringify(await people[name][action](argument).catch((error) => `failed: ${error}`)));
}
await browser.close();
process.exit();
