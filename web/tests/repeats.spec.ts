// An action happens once and as shown: after a double click, a lost reply or a change elsewhere.

import type { Locator, Page } from "@playwright/test";
import type { Parked, RunSet } from "../src/api/types";
import { batchFile } from "./support/api";
import { expect, test } from "./support/fixtures";
import { batchLines, question, tickets, triage } from "./support/tickets";

const noReply = "may or may not have been done";

/**
 * Gives a function that clicks where the target is now. Its clicks bear times 400 ms apart, however long the
 * test waits between them, and the browser is not told that they belong together.
 */
async function clicksOn(page: Page, target: Locator): Promise<() => Promise<void>> {
  const { x = 0, y = 0 } = (await target.boundingBox()) ?? {};
  const session = await page.context().newCDPSession(page);
  let timestamp = Date.now() / 1000;
  return async () => {
    const click = { x: x + 10, y: y + 10, button: "left", clickCount: 1, timestamp } as const;
    for (const type of ["mousePressed", "mouseReleased"] as const)
      await session.send("Input.dispatchMouseEvent", { type, ...click });
    timestamp += 0.4;
  };
}

test("a double click on Send answer does not reach the next run", async ({ page, portal, api }) => {
  await api.publish(question());
  await api.settle(await api.submit(["One?", "Two?", "Three?"], "question"));
  await portal.signIn(api.key, "/inbox");
  const [first, second] = [portal.card("ticket-1001 · ask"), portal.card("ticket-1002 · ask")];
  await second.getByRole("textbox").fill("Half writ");
  await first.getByRole("textbox").fill("Yes");
  let answersSent = 0;
  page.on("request", (request) => (answersSent += Number(request.url().endsWith("/resume"))));

  const click = await clicksOn(page, portal.button("Send answer", first));
  await click();
  await expect(first).toBeHidden();
  await click();
  await portal.press("Send answer", portal.card("ticket-1003 · ask"));
  await portal.follow("Run sets");
  await expect(portal.row("question@1")).toContainText("1 of 3");
  expect(answersSent).toBe(1);
  expect((await api.list<Parked>("/parked")).map(({ custom_id }) => custom_id)).toEqual([
    "ticket-1002",
    "ticket-1003",
  ]);
});

test("a double click creates one key and one batch", async ({ page, portal, api }) => {
  await api.publish();
  await portal.signIn(api.key, "/keys");
  await portal.press("New key");
  await page.getByLabel("Name").fill("nightly");
  await portal.button("Create").dblclick({ delay: 60 });
  await portal.takeSecret("API key");
  await expect(portal.row("nightly")).toHaveCount(1);

  await portal.follow("Submit");
  await page.getByLabel("Batch file").setInputFiles(batchFile(batchLines([tickets.login])));
  await portal.button("Submit 1 run").dblclick({ delay: 60 });
  await expect(portal.header).toContainText("succeeded");
  expect(await api.list("/run-sets")).toHaveLength(1);
});

test("credit whose reply was lost is added once, even after a reload", async ({ page, portal, admin }) => {
  const { listed } = await admin.newAccount({ name: "Unlucky", balance_usd: 1 });
  await portal.signIn(admin.key, listed);
  const addCredit = async () => {
    await portal.press("Add credit", portal.row("Unlucky"));
    await portal.confirm("Add", { Amount: "10" });
  };
  await portal.loseReply(/credit$/);
  await addCredit();
  await expect(portal.dialog).toContainText(noReply);
  await expect(portal.dialog).toContainText("The balance is $11.00");

  await page.reload();
  await addCredit();
  await expect(page.getByRole("status")).toContainText("carried out once");
  await expect(portal.row("Unlucky")).toContainText("$11.00");
  await addCredit();
  await expect(portal.row("Unlucky")).toContainText("$21.00");
});

test("a webhook whose reply was lost is registered once", async ({ portal, api, model }) => {
  await portal.signIn(api.key, "/webhooks");
  await portal.loseReply(/webhooks$/);
  await portal.press("New webhook");
  await portal.confirm("Register", { URL: `${model.url}/events` });
  await expect(portal.dialog).toContainText(noReply);
  await portal.confirm("Register");
  await expect(portal.dialog).toContainText("Rotate the webhook's secret");
  expect((await api.get<{ endpoints: unknown[] }>("/webhooks")).endpoints).toHaveLength(1);
});

test("a version whose reply was lost is published once", async ({ portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await portal.loseReply(/expected_version/);
  await portal.press("Publish");
  await portal.confirm("Publish this version");
  await expect(portal.dialog).toContainText(noReply);
  await portal.confirm("Publish this version");
  await expect(portal.card("Versions").getByRole("link")).toHaveText(["1"]);
});

test("a batch whose reply was lost cannot be sent in another window", async ({ page, portal, api }) => {
  await api.publish();
  await portal.signIn(api.key, "/submit");
  await page.getByLabel("Batch file").setInputFiles(batchFile(batchLines([tickets.login])));
  await portal.loseReply(/batches$/);
  await portal.press("Submit 1 run");
  await expect(page.getByRole("alert")).toContainText(noReply);
  await expect(page.getByLabel("7d")).toBeDisabled();
  await expect(page.getByText("A file of this name was submitted")).toBeVisible();
  await portal.press("Submit 1 run");
  await expect(portal.header).toContainText("succeeded");
  expect(await api.list("/run-sets")).toHaveLength(1);
});

test("a version that is published after the estimate is priced before it runs", async ({
  page,
  portal,
  api,
}) => {
  await api.publish();
  await portal.signIn(api.key, "/submit");
  await page.getByLabel("Batch file").setInputFiles(batchFile(batchLines([tickets.login])));
  await expect(portal.card("Estimate")).toContainText("ticket-triage@1");
  await api.publish(triage.replace("otium-small", "otium-medium"));
  await portal.press("Submit 1 run");
  await expect(page.getByRole("alert")).toContainText("version 2 of the workflow");
  await expect(portal.card("Estimate")).toContainText("ticket-triage@2");
  expect(await api.list("/run-sets")).toEqual([]);
  await portal.press("Submit 1 run");
  await expect(portal.header).toContainText("ticket-triage@2");
});

test("a rerun counts what it carries over, and a repeated one quotes no price", async ({ portal, api }) => {
  await api.publish();
  const id = await api.submit([tickets.login, tickets.billing, tickets.long]);
  await portal.signIn(api.key, `/run-sets/${id}`);
  await portal.press("Rerun");
  await expect(portal.dialog).toContainText(
    /Run againdraft \(1 of 3\).*Carried over, free.*draft \(2 of 3\)/,
  );
  await portal.loseReply(/rerun$/);
  await portal.confirm("Start the rerun");
  await expect(portal.dialog).toContainText("This rerun was made before");
  await expect(portal.dialog).not.toContainText("Estimated cost");
  await portal.confirm("Open that rerun");
  await expect(portal.header).toContainText("Source run set");
  expect(await api.list("/run-sets")).toHaveLength(2);
});

test("Continue counts only what it will run, and the set then links to it", async ({ portal, api }) => {
  await api.publish();
  const id = await api.submit([tickets.long, tickets.long, tickets.long]);
  await api.settle(id);
  const [alone] = await api.list<{ id: string }>(`/run-sets/${id}/runs`);
  await api.post(`/runs/${alone?.id ?? ""}/continue`);
  await portal.signIn(api.key, `/run-sets/${id}`);
  await portal.press("Continue");
  await expect(portal.dialog).toContainText(/Continue 2 runs.*Estimated cost\$0\.000\d+/);
  await portal.confirm("Start the continuation");

  await portal.follow("Source run set");
  const [, continuation] = (await api.get<RunSet>(`/run-sets/${id}`)).successors;
  await expect(
    portal.page.getByRole("link", { name: `Continuation ${continuation?.id ?? "?"}` }),
  ).toBeVisible();
  await portal.press("Continue");
  await portal.confirm("Open that continuation");
  await expect(portal.header).toContainText(continuation?.id ?? "?");
});

test("a webhook needs an event", async ({ portal, api, model }) => {
  await portal.signIn(api.key, "/webhooks");
  await portal.press("New webhook");
  for (const event of await portal.dialog.getByRole("checkbox").all()) await event.uncheck();
  await portal.confirm("Register", { URL: model.url });
  await expect(portal.dialog.getByRole("alert")).toContainText("Tick at least one event");
  expect(await api.get("/webhooks")).toEqual({ endpoints: [] });
});

test("signing out signs out every tab, whether or not it stays signed in", async ({ page, portal, api }) => {
  const ownSession = await portal.openTab("/keys");
  const unloaded = await portal.openTab("/keys");
  for (const tab of [ownSession, unloaded]) {
    await tab.page.getByLabel("Stay signed in").uncheck();
    await tab.signIn(api.key, "/keys");
  }
  await unloaded.page.goto("about:blank");
  await portal.signIn(api.key);
  const sameSession = await portal.openTab("/keys");
  await sameSession.press("New key");

  await portal.press("Sign out");
  await unloaded.open("/keys");
  for (const tab of [page, ownSession.page, sameSession.page, unloaded.page])
    await expect(tab.getByRole("heading", { name: "Sign in to Otium" })).toBeVisible();
});
