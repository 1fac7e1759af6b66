// Opens every screen on a busy account. With OTIUM_SCREENSHOTS=FOLDER it also saves a picture of each.

import type { Page } from "@playwright/test";
import type { List, RunSummary } from "../src/api/types";
import { type Api, batchFile, tableFile } from "./support/api";
import { expect, test } from "./support/fixtures";
import { inbox, routing } from "./support/inbox";
import { assets, batchLines, tickets, triage } from "./support/tickets";

const looks = {
  light: { colorScheme: "light", width: 1440 },
  middling: { colorScheme: "light", width: 1180 },
  dark: { colorScheme: "dark", width: 1440 },
  narrow: { colorScheme: "light", width: 390 },
} as const;

const mixture = Array.from({ length: 240 }, (_, index) => {
  if (index % 47 === 2) return tickets.garbled;
  if (index % 31 === 5) return tickets.long;
  if (index % 13 === 3) return tickets.refund;
  return index % 3 ? tickets.login : tickets.billing;
});

async function inspect(page: Page, name: string, expected: string): Promise<void> {
  await expect(page.getByRole("main")).toContainText(expected);
  await expect(page.getByRole("progressbar")).toHaveCount(0);
  const folder = process.env.OTIUM_SCREENSHOTS;
  for (const [look, { colorScheme, width }] of Object.entries(looks)) {
    // The colours change no size, so only a picture needs both.
    if (look === "dark" && !folder) continue;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    if (folder) await page.screenshot({ path: `${folder}/${name}-${look}.png`, animations: "disabled" });
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), `${name} fits when ${look}`)
      .toBe(width);
    const overhangs = await page
      .locator(".scroll:has(td .button)")
      .evaluateAll((tables) => tables.map((table) => table.scrollWidth - table.clientWidth));
    expect.soft(Math.max(0, ...overhangs), `${name} shows its buttons when ${look}`).toBe(0);
  }
}

async function fill(api: Api, receiver: string) {
  await api.post("/tools", { name: "crm", url: `${receiver}/crm`, description: "Finds a customer by email" });
  await api.post("/webhooks", { url: `${receiver}/events`, description: "Tells the help desk" });
  await api.post("/api-keys", { name: "Nightly import" });
  const long = "x".repeat(200);
  await api.post("/api-keys", { name: long });
  await api.post("/tools", { name: long.slice(0, 60), url: `${receiver}/${long}`, description: long });
  await api.post("/webhooks", { url: `${receiver}/gone/${long}`, description: long });
  const { listed } = await api.newAccount({ name: long, balance_usd: 1200.5, monthly_limit_usd: 300 });
  await api.publish(
    triage
      .replace("ticket-triage", "ticket-backlog\nasset_bundle: ticket-triage")
      .replace("otium-medium", "otium-large"),
  );
  await api.publish(triage.replace("retry: 1", "retry: 0"));
  await api.publish();
  await api.publishAssets({ ...assets, signature: "The help desk" }, "Sign every reply");
  await api.settle(await api.submit(Array<string>(12).fill(tickets.billing)));
  await api.post("/workflows", { document: routing });
  const sample = await api.runTable(inbox(1200), "route-mail", { sample: 200 });
  const table = await api.runTable(inbox(1200), "route-mail", { reuse: true });
  const held = await api.submit(Array<string>(8).fill(tickets.login), "ticket-backlog");
  const busy = await api.submit(mixture);
  await api.settle(busy);
  const run = async (item: string) =>
    (await api.get<List<RunSummary>>(`/run-sets/${busy}/runs?custom_id=${item}`)).data[0]?.id ?? "";
  return {
    sample,
    table,
    held,
    busy,
    listed,
    rejected: await run("ticket-1003"),
    parked: await run("ticket-1004"),
  };
}

test("every screen draws, and fits a phone", async ({ page, portal, admin, model }) => {
  await portal.open("/");
  await inspect(page, "sign-in", "Sign in to Otium");
  await portal.signIn(admin.key);
  await page.mouse.move(0, 0);
  await inspect(page, "empty", "Nothing has run yet");

  const { sample, table, held, busy, listed, rejected, parked } = await fill(admin, model.url);
  const screens = [
    ["run-set", `/run-sets/${busy}`, "ticket-1001"],
    ["results", `/run-sets/${table}`, "1,200 rows"],
    ["savings", `/run-sets/${table}?view=steps`, "bought again"],
    ["scores", `/run-sets/${sample}?view=scores&label=Handled+by`, "Commonest mistakes"],
    ["run-set-held", `/run-sets/${held}`, "at the latest"],
    ["run-sets", "/run-sets", busy],
    ["run", `/runs/${rejected}`, "Attempt 2"],
    ["run-parked", `/runs/${parked}`, "Send answer"],
    ["inbox", "/inbox", "Open the run"],
    ["workflows", "/workflows", "ticket-backlog"],
    ["workflow", "/workflows/ticket-triage?against=1", "unchanged lines"],
    ["editor", "/editor/ticket-triage", "No findings"],
    ["bundles", "/assets", "ticket-triage"],
    ["bundle", "/assets/ticket-triage", "The help desk"],
    ["spending", "/spending", "otium-medium"],
    ["keys", "/keys", "Nightly import"],
    ["tools", "/tools", "crm"],
    ["webhooks", "/webhooks", "batch.completed"],
    ["pools", "/pools", "Start now"],
    ["accounts", listed, "Lower balance"],
    ["account", `/accounts/${(await admin.get<{ id: string }>("/account")).id}`, "Nightly import"],
    ["submit", "/submit", "What the file holds"],
  ] as const;
  for (const [name, path, expected] of screens) {
    await portal.open(path);
    await inspect(page, name, expected);
  }
  await page.getByLabel("Batch file").setInputFiles(batchFile(batchLines(mixture)));
  await inspect(page, "estimate", "Submit 240 runs");
  await page.getByLabel("Batch file").setInputFiles(tableFile(`${inbox(40)}T-1,Chat,,\n`));
  await page.getByLabel("Workflow", { exact: true }).selectOption("route-mail");
  await inspect(page, "columns", "Submit 41 runs");

  await portal.open("/pools");
  await portal.press("Start now", portal.card("spot"));
  await portal.confirm("Start the pool");
  await admin.settle(held);
});
