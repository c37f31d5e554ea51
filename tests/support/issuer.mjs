// A real OpenID Connect server, whose sign-in page takes the claims of whoever is signing in.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";

const { LIBRARY, CLIENT_ID, CLIENT_SECRET, CALLBACKS } = process.env;
const { default: Provider } = await import(LIBRARY);
const PAGE = '<link rel="icon" href="data:,"><form><input name="claims"><button>Go</button></form>';

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const issuer = `http://127.0.0.1:${server.address().port}`;
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const accounts = new Map();

const provider = new Provider(issuer, {
  clients: [{ client_id: CLIENT_ID, client_secret: CLIENT_SECRET, redirect_uris: CALLBACKS.split(" ") }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  // The ID token then has the address too, unless the account says otherwise.
  conformIdTokenClaims: false,
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: (use) => (use === "id_token" && accounts.get(sub).bare_token ? { sub } : accounts.get(sub)),
  }),
});

async function interact(request, response) {
  const typed = new URL(request.url, issuer).searchParams.get("claims");
  if (!typed) return response.setHeader("Content-Type", "text/html").end(PAGE);
  const claims = JSON.parse(typed);
  if (claims.error) return provider.interactionFinished(request, response, claims);
  accounts.set(claims.sub, claims);
  const grant = new provider.Grant({ accountId: claims.sub, clientId: CLIENT_ID });
  grant.addOIDCScope("openid email");
  const result = { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const protocol = provider.callback();
server.on("request", (request, response) =>
  (request.url.startsWith("/interaction/") ? interact : protocol)(request, response),
);
console.log(issuer);
