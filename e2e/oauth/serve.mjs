// What the providers have in common. Their pages are plain, because the library's own load web fonts.
import { once } from "node:events";
import { createServer } from "node:http";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const address = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
// FRONT is the address of a proxy, if the provider is reached through one.
export const issuer = process.env.FRONT ?? address;

/** @type {(body: string) => string} */
export const page = (body) => `<!doctype html><title>Provider</title>${body}`;

/** @type {import("oidc-provider").ClientMetadata} */
export const introspector = { client_id: "resource", client_secret: "resource-secret", grant_types: [], response_types: [], redirect_uris: [] };

/**
 * Prints its address, and exits when stdin ends. One page both signs a person in and takes their consent to all that was asked.
 * @param {import("oidc-provider").default} provider
 * @param {string} resource
 * @param {Record<string, (query: URLSearchParams) => unknown>} controls are for the test, each at /control/NAME.
 */
export function serve(provider, resource, controls = {}) {
  let keepsGrants = false;
  /** @type {string[]} */
  const refreshTokens = [];
  provider.on("refresh_token.saved", ({ jti }) => refreshTokens.push(jti));
  controls["keep-grants"] = () => { keepsGrants = true; };
  controls["live-logins"] = async () => (await Promise.all(refreshTokens.map((id) => provider.RefreshToken.find(id)))).filter((token) => token?.isValid).length;

  /** @type {(req: import("node:http").IncomingMessage, res: import("node:http").ServerResponse, query: URLSearchParams) => Promise<unknown>} */
  const interact = async (req, res, query) => {
    const { params, session, prompt } = await provider.interactionDetails(req, res);
    if (query.has("deny")) return provider.interactionFinished(req, res, { error: "access_denied", error_description: "<b>No.</b>" });
    const user = query.get("user") ?? (prompt.name === "login" ? null : session?.accountId);
    if (!user) {
      res.setHeader("Content-Type", "text/html");
      return res.end(page(`<form><input name="user"><button>Allow</button><button name="deny">Deny</button></form>`));
    }
    const clientId = String(params.client_id);
    const kept = keepsGrants && (await provider.Session.get(provider.createContext(req, res))).grantIdFor(clientId);
    const grant = kept && await provider.Grant.find(kept) || new provider.Grant({ accountId: user, clientId });
    grant.addOIDCScope(String(params.scope));
    grant.addResourceScope(resource, String(params.scope));
    return provider.interactionFinished(req, res, { login: { accountId: user }, consent: { grantId: await grant.save() } });
  };
  const handle = provider.callback();
  server.on("request", async (req, res) => {
    const { pathname, searchParams } = new URL(req.url ?? "/", issuer);
    const [, area, name] = pathname.split("/");
    if (area === "control") res.end(String(await controls[name](searchParams)));
    else if (area === "interaction") await interact(req, res, searchParams).catch(() => res.setHeader("Content-Type", "text/html").end(page("That sign-in is over.")));
    else await handle(req, res);
  });
  console.log(`issuer ${address}`);
  process.stdin.resume().on("end", () => process.exit());
}
