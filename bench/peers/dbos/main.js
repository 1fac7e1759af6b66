// One durable workflow an item, of two checkpointed steps. They are started directly, since a queue would
// add its polling, and the calls use node:http with keep-alive, which is faster than fetch.

import { readFileSync } from "node:fs";
import http from "node:http";
import { json } from "node:stream/consumers";
import { DBOS } from "@dbos-inc/dbos-sdk";

const [databaseUrl, jobFile] = process.argv.slice(2);
const job = JSON.parse(readFileSync(jobFile, "utf8"));
const agent = new http.Agent({ keepAlive: true });
let steps = 0;

async function ask(template, item) {
  const body = { ...template, messages: [...template.messages, { role: "user", content: item.text }] };
  const options = { method: "POST", agent, headers: { "Content-Type": "application/json" } };
  const response = await new Promise((resolve, reject) =>
    http.request(`${job.url}/chat/completions`, options, resolve).on("error", reject).end(JSON.stringify(body)),
  );
  steps += 1;
  return (await json(response)).choices[0].message.content;
}

const handle = DBOS.registerWorkflow(
  async (item) => {
    const { topic } = JSON.parse(await DBOS.runStep(() => ask(job.classify, item), { name: "classify" }));
    return DBOS.runStep(() => ask(job.reply[topic], item), { name: "reply" });
  },
  { name: "handle" },
);

DBOS.setConfig({
  name: "bench",
  systemDatabaseUrl: databaseUrl,
  systemDatabasePoolSize: 32,
  enableOTLP: false,
  runAdminServer: false,
  logLevel: "error",
});
await DBOS.launch();

const items = job.items.values();
async function work() {
  for (const item of items) await handle(item);
}

console.log("@start");
await Promise.all(Array.from({ length: job.in_flight }, work));
console.log(`@done ${steps}`);
process.stdin.on("end", () => process.exit()).resume();
