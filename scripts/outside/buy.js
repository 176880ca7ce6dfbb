// An agent on the TypeScript SDK that buys the demo's Studio Buds and refunds them. It prints the approval
// URL, waits for the user, and then prints the results of the later tool calls as one line of JSON.

import { randomUUID } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "buyer", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${process.env.FF_API_KEY}` } };
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", process.env.FF_BASE_URL), { requestInit }));
await client.listTools(); // from here on the SDK checks each result against its tool's output schema

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @returns {Promise<any>}
 */
async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(`${name}: ${JSON.stringify(result.content)}`);
  return result.structuredContent;
}

const [{ merchant_id, product_id }] = (await call("search_catalog", { q: "Studio Buds" })).products;
const { quote_id } = await call("create_quote", { merchant_id, items: [{ product_id, quantity: 1 }] });
const { decision_id } = await call("recommend_payment", { quote_id });
const { intent_id, approval_url } = await call("prepare_purchase", { quote_id, decision_id });
console.log(`Approve at ${approval_url}`);

let status;
do status = await call("get_purchase_status", { intent_id, wait_seconds: 25 });
while (status.intent_status === "AWAITING_APPROVAL");

const executed = await call("execute_purchase", { intent_id, idempotency_key: randomUUID() });
const receipt = await call("get_receipt", { intent_id });
const { data: rows } = await call("list_transactions", { merchant: "Demo Electronics", start_date: new Date(Date.now() - 864e5).toISOString().slice(0, 10) });
const { purchases } = await call("list_purchases", {});
const refund = await call("refund_purchase", { purchase_id: purchases[0].purchase_id });
console.log(`Done ${JSON.stringify({ executed, receipt, row: rows[0], refund })}`);
await client.close();
