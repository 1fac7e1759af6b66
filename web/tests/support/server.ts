import { expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export interface Server {
  /** It ends in a slash. */
  url: string;
  adminKey: string;
  stop: () => Promise<void>;
}

function configuration(modelUrl: string) {
  const product = (pool: string, input: number) => ({
    pool,
    model: "help-desk",
    prices: { "24h": { input, output: 4 * input }, "7d": { input: input / 2, output: 2 * input } },
  });
  // It gathers for longer than any test lasts, so its work stays held.
  const capacity = { driver: "command", start: ["true"], stop: ["true"], startup: "1s", gather: "1h" };
  return {
    egress: { allow: ["127.0.0.1/32"] },
    pools: {
      shared: { url: `${modelUrl}/v1` },
      spot: { url: `${modelUrl}/v1`, capacity },
      dead: { url: `${modelUrl}/failing/v1`, kind: "generic" },
      "sold-out": { url: `${modelUrl}/v1`, capacity: { ...capacity, start: ["false"] } },
      hosted: { url: `${modelUrl}/v1`, kind: "openai" },
    },
    products: {
      "otium-small": product("shared", 0.05),
      "otium-medium": product("shared", 0.25),
      "otium-large": product("spot", 1),
      unlisted: { pool: "hosted", model: "help-desk" },
    },
  };
}

/** The built otiumd, on a free port and an empty store: SQLite, or the PostgreSQL at `database`. */
export async function startServer(modelUrl: string, database?: string): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), "otium-portal-"));
  await writeFile(join(folder, "otium.yaml"), JSON.stringify({ ...configuration(modelUrl), database }));
  const secrets = database && {
    OTIUM_MASTER_KEY: randomBytes(32).toString("base64"),
    OTIUM_ADMIN_KEY: `otium_${randomBytes(24).toString("hex")}`,
  };
  const options = ["--config", "otium.yaml", "--data-dir", "data", "--listen", "127.0.0.1:0"];
  const program = resolve(process.env.OTIUM_BIN ?? "../build/bin", "otiumd");
  const child = spawn(program, ["serve", ...options], {
    cwd: folder,
    env: { PATH: process.env.PATH, ...secrets },
  });
  const exited = once(child, "exit");

  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (piece) => (log += String(piece)));
  const address = /listening.*?(127\.0\.0\.1:\d+)/;
  await expect.poll(() => log, { timeout: 30_000 }).toMatch(address);
  return {
    url: `http://${address.exec(log)?.[1] ?? ""}/`,
    adminKey: secrets
      ? secrets.OTIUM_ADMIN_KEY
      : (await readFile(join(folder, "data", "admin.key"), "utf8")).trim(),
    async stop() {
      child.kill();
      await exited;
      await rm(folder, { recursive: true });
    },
  };
}
