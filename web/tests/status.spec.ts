// What a screen says is so, also after something has changed elsewhere.

import { expect, test } from "./support/fixtures";
import { Portal } from "./support/portal";
import { question, tickets, triage } from "./support/tickets";

test("the version in use is shown, and what withdrawing it leads to", async ({ page, portal, api }) => {
  await api.publish();
  await api.publish(triage.replace("retry: 1", "retry: 2"));
  await api.publishAssets({ playbook: {} });
  await portal.signIn(api.key);
  for (const [section, verb] of [
    ["Workflows", "Retire"],
    ["Assets", "Deprecate"],
  ] as const) {
    await portal.follow(section);
    await portal.follow("ticket-triage");
    await portal.press(verb);
    await expect(portal.dialog).toContainText("fall back to version 1");
    await portal.confirm(`${verb} this version`);
    await expect(portal.card("Version 1")).toBeVisible();
    await portal.press(verb);
    await expect(portal.dialog).toContainText("No other version is published");
    await portal.press("Close");
    await portal.follow(section);
    await expect(portal.row("ticket-triage").getByRole("cell")).toContainText(["published", "1", "2"]);
  }

  await api.post("/assets/ticket-triage/1/purge");
  await portal.open("/assets/ticket-triage?version=2&against=1");
  await expect(page.getByText("there is nothing to compare with")).toBeVisible();
});

test("test verdicts lapse with an edit", async ({ portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await portal.press("Run tests");
  await expect(portal.card("Test results")).toContainText("1 passed");
  await portal.press("Workflow");
  await portal.write("Workflow document", triage);
  await portal.press("Tests");
  await expect(portal.card("Test results")).toContainText("Edited since the tests ran");
  await expect(portal.card("Test results")).not.toContainText("passed");
});

test("Spending and Accounts follow a credit from elsewhere", async ({
  page,
  portal,
  admin,
  browser,
  baseURL,
}) => {
  const { own, route, listed } = await admin.newAccount({ name: "Waiting", balance_usd: 0 });
  await own.publish();
  await own.submit([tickets.billing]);
  await portal.signIn(own.key, "/spending");
  await expect(page.getByText("Nothing spent in 30 days")).toBeVisible();
  const adminsBrowser = await browser.newContext({ baseURL });
  const accounts = new Portal(await adminsBrowser.newPage());
  await accounts.signIn(admin.key, listed);
  await expect(accounts.row("Waiting")).toBeVisible();

  await admin.post(`${route}/credit`, { amount_usd: 5 });
  await expect(portal.row("credit")).toContainText("$5.00");
  await expect(page.getByRole("img", { name: "$0.00004585 in 30 days" })).toBeVisible();
  await expect(accounts.row("Waiting")).toContainText("$4.99995415");
  await adminsBrowser.close();
});

test("an emptied page of the inbox gives way to the one before", async ({ page, portal, api }) => {
  await api.publish(question());
  await api.settle(await api.submit(Array<string>(26).fill("Well?"), "question"));
  await portal.signIn(api.key, "/inbox");
  await portal.press("Next");
  await portal.card("ticket-1026 · ask").getByRole("textbox").fill("Fine");
  await portal.press("Send answer");
  await expect(portal.button("Send answer")).toHaveCount(25);
  await expect(page.getByText("Nothing is waiting for you")).toBeHidden();
});

test("a webhook that is gone shows as disabled, and its deliveries are resent", async ({
  page,
  portal,
  api,
  model,
}) => {
  const [gone, moved] = [`${model.url}/gone`, `${model.url}/moved`];
  await api.post("/webhooks", { url: gone, events: ["run_set.finished"] });
  await api.publish();
  await portal.signIn(api.key, "/webhooks?status=failed");
  await expect(portal.row("1 event")).toContainText("enabled");
  await api.submit([tickets.login]);
  await expect(portal.row("1 event")).toContainText("disabled");
  await portal.press("Resend");
  await expect(page.getByRole("status")).toContainText("Enable it, and then resend");

  await portal.press("Edit");
  await page.getByLabel("Enabled").check();
  await portal.confirm("Save", { URL: moved });
  await expect(portal.row("1 event")).toContainText(moved);
  await expect(portal.row("run_set.finished")).toContainText(gone);
  await portal.press("Resend all");
  await portal.confirm("Resend them");
  await expect(page.getByText("No failed deliveries")).toBeVisible();
  await portal.press("delivered");
  await expect(portal.row("run_set.finished")).toContainText(moved);
});

test("a tool's outage is not blamed on the model server", async ({ page, portal, api, model }) => {
  await api.post("/tools", { name: "crm", url: `${model.url}/failing` });
  const nodes = { find: { tool: { name: "find", args: { text: "${input.text}" } } } };
  await api.publish(JSON.stringify({ name: "lookup", tools: { endpoint: "crm" }, nodes }));
  const id = await api.submit(["Ada"], "lookup");
  await portal.signIn(api.key, `/run-sets/${id}`);
  await expect(page.locator(".notice")).toContainText("The tool's endpoint is failing");
  await portal.follow("ticket-1001");
  await expect(portal.card("Step find")).toContainText("The tool's endpoint is failing");
  await api.post(`/run-sets/${id}/cancel`);
});

test("a dead pool is unavailable, and one that fails to start can be stopped", async ({ portal, admin }) => {
  const state = (pool: string) => portal.card(pool).locator(".badge");
  await portal.signIn(admin.key, "/pools");
  await expect(state("shared")).toHaveText("up");
  await expect(state("dead")).toHaveText("unavailable");

  const pool = portal.card("sold-out");
  await portal.press("Start now", pool);
  await portal.confirm("Start the pool");
  await expect(pool).toContainText("exited with status 1");
  await portal.press("Stop", pool);
  await portal.confirm("Stop the pool");
  await expect(state("sold-out")).toHaveText("off");
  await expect(pool).toContainText("stays off until an admin");
  await portal.press("Resume on demand", pool);
  await expect(pool.locator(".notice")).toBeHidden();
});
