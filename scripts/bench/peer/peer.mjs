// Runs Actual Budget's library for the benchmark: node peer.mjs DIRECTORY.
// Each line of input is {work, args}. Each is answered by a line "REPLY {ms, value}",
// where ms covers the library's call alone.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setImmediate, setTimeout } from "node:timers/promises";
import actual from "@actual-app/api";

const transactions = () => actual.q("transactions");
const runQuery = async (query) => (await actual.aqlQuery(query)).data;
const queryNewest = (query) =>
  runQuery(query.select(["id", "date", "amount", "notes", "account.name", "payee.name", "category.name"]).orderBy({ date: "desc" }).limit(50));
const filterByDate = (start, end) => transactions().filter({ $and: [{ date: { $gte: start } }, { date: { $lte: end } }] });
const amountSum = { amount: { $sum: "$amount" } };

/** Returns a function that maps a name to its id, and calls create the first time that it sees a name. */
function memoizeIds(create) {
  const ids = new Map();
  return async (name) => ids.get(name) ?? ids.set(name, await create(name)).get(name);
}

async function build(file) {
  const incomeGroupId = (await actual.getCategoryGroups()).find((group) => group.is_income).id;
  const expenseGroupId = await actual.createCategoryGroup({ name: "Spending" });
  const account = memoizeIds((name) => actual.createAccount({ name }));
  const payee = memoizeIds((name) => actual.createPayee({ name }));
  const category = memoizeIds((name) => {
    const income = name.startsWith("Income");
    return actual.createCategory({ name, is_income: income, group_id: income ? incomeGroupId : expenseGroupId });
  });
  const rowsByAccount = new Map();
  for (const [number, row] of JSON.parse(readFileSync(file, "utf8")).entries()) {
    const id = await account(row.Account);
    const batch = rowsByAccount.get(id) ?? rowsByAccount.set(id, []).get(id);
    batch.push({
      date: row.Date, amount: row.Cents, notes: row.Note || null, imported_id: `row-${number}`, cleared: true,
      payee: await payee(row.Payee), category: await category(row.Category),
    });
  }
  for (const [id, rows] of rowsByAccount) {
    while (rows.length > 0) await actual.addTransactions(id, rows.splice(0, 1000));
  }
}

let accounts = [];

const operations = {
  build: ({ file }) => actual.runImport("bench", () => build(file)),
  open: async () => {
    await actual.loadBudget((await actual.getBudgets())[0].id);
    accounts = await actual.getAccounts();
  },
  page: ({ end }) => queryNewest(end ? transactions().filter({ date: { $lte: end } }) : transactions()),
  search: ({ q }) => queryNewest(transactions().filter({ $or: ["payee.name", "notes"].map((field) => ({ [field]: { $like: `%${q}%` } })) })),
  spending: ({ start, end }) => runQuery(filterByDate(start, end).filter({ "category.is_income": false }).groupBy("category").select(["category.name", amountSum])),
  flows: async ({ start, end }) => {
    const month = { $month: "$date" };
    const sumBySign = (sign) => runQuery(filterByDate(start, end).filter({ amount: { [sign]: 0 } }).groupBy(month).select([{ month }, amountSum]));
    return [...(await sumBySign("$gt")), ...(await sumBySign("$lt"))];
  },
  // Ten times quicker than one grouped query.
  balances: async () => {
    const amounts = [];
    for (const { id } of accounts) amounts.push({ amount: await actual.getAccountBalance(id) });
    return amounts;
  },
  // The library can return before its write lands, so the edit counts as done when a read shows it.
  edit: async ({ id, note }) => {
    await actual.updateTransaction(id, { notes: note });
    for (;;) {
      const rows = await runQuery(transactions().filter({ id }).select(["notes"]));
      if (rows[0].notes === note) return rows;
      await setImmediate();
    }
  },
};

await actual.init({ dataDir: process.argv[2], verbose: false });
for await (const line of createInterface({ input: process.stdin })) {
  const { work, args } = JSON.parse(line);
  const started = performance.now();
  const value = await operations[work](args);
  console.log("REPLY", JSON.stringify({ ms: performance.now() - started, value }));
}
await actual.shutdown();
await setTimeout(1000); // it is still writing the budget's metadata
process.exit(0);
