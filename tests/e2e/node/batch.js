// node batch.js FILE takes a batch file through the stock Node SDK, and prints what it saw as JSON.
// node batch.js FILE cancel cancels the batch at once. OPENAI_BASE_URL and OPENAI_API_KEY name the server.

import { createReadStream } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";

const [path, action] = process.argv.slice(2);
const client = new OpenAI({ maxRetries: 0 });

async function lines(fileId) {
  if (!fileId) return [];
  const text = await (await client.files.content(fileId)).text();
  return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

async function run() {
  // A stream goes out chunked, and with the file before its purpose.
  const file = await client.files.create({ file: createReadStream(path), purpose: "batch" });
  let batch = await client.batches.create({
    input_file_id: file.id,
    endpoint: "/v1/chat/completions",
    completion_window: "24h",
  });
  if (action === "cancel") await client.batches.cancel(batch.id);
  while (!["completed", "failed", "expired", "cancelled"].includes(batch.status)) {
    await sleep(50);
    batch = await client.batches.retrieve(batch.id);
  }

  const listed = [];
  for await (const { id } of client.batches.list({ limit: 1 })) listed.push(id);
  const [output, errors] = [await lines(batch.output_file_id), await lines(batch.error_file_id)];
  return { file, batch, listed, output, errors, deleted: await client.files.delete(file.id) };
}

function refusal(error) {
  if (!(error instanceof OpenAI.APIError)) throw error;
  return { refused: error.constructor.name, errors: error.error?.errors };
}

console.log(JSON.stringify(await run().catch(refusal)));
