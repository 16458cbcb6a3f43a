// Runs oidc-provider on loopback as a company's provider whose access tokens are opaque.
// Its client "agent" comes back to REDIRECT, and its client "mooring" may introspect. Usage: opaque.mjs RESOURCE REDIRECT
import Provider from "oidc-provider";
import { issuer, serve } from "./serve.mjs";

const [resource, redirect] = process.argv.slice(2);

serve(new Provider(issuer, {
  clients: [
    { client_id: "mooring", client_secret: "a secret/of+Mooring's", grant_types: [], response_types: [], redirect_uris: [] },
    { client_id: "agent", token_endpoint_auth_method: "none", grant_types: ["authorization_code", "refresh_token"], redirect_uris: [redirect] },
  ],
  scopes: ["openid", "offline_access", "mcp"],
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  extraTokenClaims: (_, token) => ("accountId" in token ? { groups: ["eng"], email: `${token.accountId}@example.com` } : undefined),
  issueRefreshToken: () => true,
  features: {
    devInteractions: { enabled: false },
    introspection: { enabled: true, allowedPolicy: (_, client) => client.clientId === "mooring" },
    revocation: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, indicator) => ({ scope: "mcp", audience: indicator, accessTokenFormat: "opaque" }),
    },
  },
}), resource);
