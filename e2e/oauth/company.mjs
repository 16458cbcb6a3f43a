// Runs oidc-provider on loopback as a company's provider. It issues JWTs for Mooring at ORIGIN,
// and exchanges them for tokens of UPSTREAM. Usage: company.mjs ORIGIN UPSTREAM [closed]. If closed, nobody can register a client.
import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import Provider, { errors } from "oidc-provider";
import { introspector, issuer, serve } from "./serve.mjs";

const [origin, upstream, closed] = process.argv.slice(2);
const resource = `${origin}/mcp`;
const exchange = "urn:ietf:params:oauth:grant-type:token-exchange";
/** @type {Record<string, string[]>} */
const groups = { ann: ["eng"], bob: ["sales"], cy: ["eng"] };
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(issuer, {
  clients: [introspector, {
    client_id: "mooring", client_secret: "mooring-secret",
    grant_types: ["authorization_code", exchange], redirect_uris: [`${origin}/account/signed-in`],
  }, {
    client_id: "agents", application_type: "native", token_endpoint_auth_method: "none", redirect_uris: ["http://127.0.0.1/callback"],
  }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  // A browser does not keep the cookies of two ports apart.
  cookies: { names: { session: "company", interaction: "company_interaction", resume: "company_resume" } },
  scopes: ["openid", "offline_access", "mcp"],
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  extraTokenClaims: (_, token) => ("accountId" in token ? { groups: groups[token.accountId] ?? [] } : undefined),
  renderError: (ctx, out) => { ctx.body = out; },
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: !closed },
    introspection: { enabled: true, allowedPolicy: (_, client) => client.clientId === "resource" },
    resourceIndicators: {
      getResourceServerInfo: (_, indicator) => ({ scope: "mcp", audience: indicator, accessTokenFormat: "jwt" }),
    },
  },
});

provider.registerGrantType(exchange, async (ctx) => {
  const { client } = ctx.oidc;
  const params = /** @type {Record<string, string | undefined>} */ (ctx.oidc.params);
  const [header, payload, signature = ""] = String(params.subject_token).split(".");
  if (!client || !verify("sha256", Buffer.from(`${header}.${payload}`), createPublicKey(privateKey), Buffer.from(signature, "base64url"))) {
    throw new errors.InvalidGrant("it is not signed here");
  }
  const claims = JSON.parse(Buffer.from(payload, "base64url").toString());
  if (claims.aud !== resource || params.resource !== upstream) throw new errors.InvalidTarget();
  const grant = new provider.Grant({ accountId: claims.sub, clientId: client.clientId });
  const resourceServer = new provider.ResourceServer(upstream, { scope: "notes", audience: upstream, accessTokenFormat: "opaque" });
  const token = new provider.AccessToken({ accountId: claims.sub, client, grantId: await grant.save(), gty: exchange, scope: "notes", resourceServer });
  ctx.body = { access_token: await token.save(), issued_token_type: params.requested_token_type, token_type: "Bearer", expires_in: token.expiration };
}, ["subject_token", "subject_token_type", "requested_token_type", "resource", "scope"]);

serve(provider, resource, { groups: (query) => { groups[String(query.get("user"))] = query.getAll("group"); } });
