// Runs oidc-provider on loopback for one MCP server.
// Usage: provider.mjs RESOURCE [ORIGIN]. It takes Client ID Metadata Documents from ORIGIN alone.
import Provider, { errors } from "oidc-provider";
import { introspector, issuer, page, serve } from "./serve.mjs";

const [resource, documents] = process.argv.slice(2);

/** @type {(form: string, id: string) => string} */
const confirm = (form, id) => page(`${form}<button form="${id}">Continue</button>`);

const provider = new Provider(issuer, {
  clients: [introspector, { ...introspector, client_id: "robot", client_secret: "robot-secret", grant_types: ["client_credentials"] }],
  // The default keeps away from loopback, where all of these tests are.
  fetch: (url) => fetch(url, { redirect: "manual" }),
  rotateRefreshToken: true,
  scopes: ["openid", "offline_access", "notes"],
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  renderError: (ctx, out) => { ctx.body = out; },
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: !documents },
    clientIdMetadataDocument: { enabled: Boolean(documents), allowFetch: (_, id) => id.startsWith(`${documents}/`) },
    clientCredentials: { enabled: true },
    revocation: { enabled: true },
    introspection: { enabled: true, allowedPolicy: (_, client) => client.clientId === "resource" },
    dPoP: { enabled: true, nonceSecret: Buffer.alloc(32, 1), requireNonce: () => true },
    deviceFlow: {
      enabled: true,
      userCodeInputSource: (ctx, form) => { ctx.body = confirm(form, "op.deviceInputForm"); },
      userCodeConfirmSource: (ctx, form) => { ctx.body = confirm(form, "op.deviceConfirmForm"); },
      successSource: (ctx) => { ctx.body = page("The device is signed in."); },
    },
    resourceIndicators: {
      getResourceServerInfo(_, indicator) {
        if (indicator !== resource) throw new errors.InvalidTarget();
        return { scope: "notes", audience: resource, accessTokenFormat: "opaque" };
      },
    },
  },
});

serve(provider, resource);
