// Runs the main scenario with a third-party MCP client: lists the tools, reads every transaction,
// annotates one, and prints the results as JSON for a test to verify.
//
//   node job.js sdk|strands MEMO URL
//   node job.js sdk|strands MEMO COMMAND [ARGUMENT]...
//
// A URL is reached with the key in FF_API_KEY, or else by OAuth, with the
// sign-in link printed on standard error.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/**
 * @typedef {import("@modelcontextprotocol/sdk/shared/transport.js").Transport} Transport
 * @typedef {{tools: string[], call(name: string, args: any): Promise<any>, close(): Promise<void>}} Session
 */

const [library, memo, target, ...args] = process.argv.slice(2);
const identity = { name: "Outside client", version: "1.0.0" };

/** Lets the SDK handle the 401, discovery, registration and code exchange, and returns its auth provider. */
async function signIn() {
  const listener = createServer((_, response) => response.end("done")).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  const redirectUrl = `http://127.0.0.1:${port}/callback`;
  /** @type {Record<string, any>} */
  const storage = {};
  /** @type {import("@modelcontextprotocol/sdk/client/auth.js").OAuthClientProvider} */
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: identity.name, redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
    clientInformation: () => storage.client,
    saveClientInformation: (client) => void (storage.client = client),
    tokens: () => storage.tokens,
    saveTokens: (tokens) => void (storage.tokens = tokens),
    codeVerifier: () => storage.verifier,
    saveCodeVerifier: (verifier) => void (storage.verifier = verifier),
    redirectToAuthorization: (link) => console.error(link.href),
  };
  const callbackRequest = once(listener, "request");
  const transport = new StreamableHTTPClientTransport(new URL(target), { authProvider });
  await new Client(identity).connect(transport).then(
    () => Promise.reject(new Error("the server accepted an unauthenticated client")),
    (error) => error instanceof UnauthorizedError || Promise.reject(error),
  );
  const [request] = await callbackRequest;
  listener.close().unref();
  await transport.finishAuth(new URL(request.url, redirectUrl).searchParams.get("code") ?? "");
  // The job then starts with a 401, so it also tests the token refresh.
  storage.tokens.access_token = "expired";
  return authProvider;
}

/** @returns {Promise<Transport>} */
async function openTransport() {
  if (!target.startsWith("http")) {
    return new StdioClientTransport({ command: target, args, env: /** @type {Record<string, string>} */ (process.env) });
  }
  const key = process.env.FF_API_KEY;
  const options = key ? { requestInit: { headers: { Authorization: `Bearer ${key}` } } } : { authProvider: await signIn() };
  return new StreamableHTTPClientTransport(new URL(target), options);
}

/** @type {Record<string, () => Promise<Session>>} */
const libraries = {
  async sdk() {
    const client = new Client(identity);
    await client.connect(await openTransport());
    // Having listed the tools, the SDK checks each result against its output schema.
    const { tools } = await client.listTools();
    return {
      tools: tools.map((tool) => tool.name),
      call: (name, args) => client.callTool({ name, arguments: args }),
      close: () => client.close(),
    };
  },
  async strands() {
    const { McpClient } = await import("@strands-agents/sdk");
    const headers = { Authorization: `Bearer ${process.env.FF_API_KEY}` };
    const client = new McpClient(target.startsWith("http") ? { url: target, headers } : { transport: await openTransport() });
    const tools = new Map((await client.listTools()).map((tool) => [tool.name, tool]));
    return {
      tools: [...tools.keys()],
      call: (name, args) => client.callTool(/** @type {any} */ (tools.get(name)), args),
      close: () => client.disconnect(),
    };
  },
};

const session = await libraries[library]();

/** @type {(name: string, args: object) => Promise<any>} */
async function call(name, args) {
  const result = await session.call(name, args);
  if (result.isError) throw new Error(`${name}: ${result.content[0].text}`);
  return result.structuredContent;
}

const rows = [];
let cursor;
do {
  const page = await call("list_transactions", { page_size: 5, cursor });
  rows.push(...page.data);
  cursor = page.pagination.next_cursor;
} while (cursor);
const { id } = rows[0];
await call("annotate_transaction", { id, memo, idempotency_key: randomUUID() });
const annotated = (await call("get_transaction", { id })).data;
const notFoundError = (await session.call("get_transaction", { id: randomUUID() })).content[0].text;

console.log(JSON.stringify({ tools: session.tools, rows, annotated, notFoundError }));
await session.close();
