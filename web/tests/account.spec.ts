import { Api, batchFile } from "./support/api";
import { expect, test } from "./support/fixtures";
import { batchLines, tickets } from "./support/tickets";

test("a new key signs in until it is revoked", async ({ page, portal, api }) => {
  await portal.signIn(api.key, "/keys");
  await portal.press("New key");
  await portal.confirm("Create", { Name: "nightly job" });
  const key = await portal.takeSecret("API key");
  await portal.press("Sign out");

  await portal.signIn(key, "/keys");
  await portal.press("Revoke", portal.row("nightly job"));
  await portal.confirm("Revoke this key");
  await page.getByRole("textbox", { name: "API key" }).fill(key);
  await portal.press("Sign in");
  await expect(page.getByRole("alert")).toContainText("key");
});

test("the admin sets an account's limit and gives it another key", async ({ portal, admin }) => {
  await admin.post("/admin/accounts", { name: "Locked out" });
  await portal.signIn(admin.key, "/accounts");
  await portal.press("Edit", portal.row("Locked out"));
  await portal.confirm("Save", { "Monthly limit": "1,200.50" });
  await portal.follow("Keys", portal.row("Locked out"));
  await portal.press("New key");
  await portal.confirm("Create", { Name: "spare" });
  const key = await portal.takeSecret("API key");
  await portal.press("Sign out");
  await portal.signIn(key, "/spending");
  await expect(portal.page.getByText("of $1,200.50")).toBeVisible();
});

test("a tool is registered, edited, given a new secret and deleted", async ({ page, portal, api, model }) => {
  await portal.signIn(api.key, "/tools");
  await portal.press("New tool");
  await portal.confirm("Register", { Name: "crm", URL: `${model.url}/crm` });
  const secret = await portal.takeSecret("Signing secret");

  await portal.press("Edit");
  await portal.confirm("Save", { Description: "Finds customers" });
  await expect(portal.row("Finds customers")).toContainText(`${model.url}/crm`);

  await portal.press("Rotate");
  await portal.confirm("Rotate the secret");
  expect(await portal.takeSecret("Signing secret")).not.toBe(secret);

  await portal.press("Delete");
  await portal.confirm("Delete the tool");
  await expect(page.getByText("No tools yet")).toBeVisible();
});

test("a webhook's deliveries are listed", async ({ portal, api, model }) => {
  await portal.signIn(api.key, "/webhooks");
  await portal.press("New webhook");
  await portal.confirm("Register", { URL: `${model.url}/events` });
  expect(await portal.takeSecret("Signing secret")).toMatch(/^whsec_/);
  await api.publish();
  await api.submit([tickets.login]);
  await expect(portal.row("run_set.finished")).toContainText("delivered");
});

test("credit frees held runs, and money keeps every digit", async ({ page, portal, admin, request }) => {
  await portal.signIn(admin.key, "/accounts");
  await portal.press("New account");
  await portal.confirm("Create", { Name: "Research", Balance: "0" });
  const research = new Api(request, await portal.takeSecret("API key"));
  await research.publish();
  const id = await research.submit([tickets.billing]);

  await portal.press("Add credit", portal.row("Research"));
  await portal.confirm("Add", { Amount: "$900,000,000.000000001" });
  await expect(portal.dialog).toBeHidden();
  await portal.press("Sign out");
  await portal.signIn(research.key, `/run-sets/${id}`);
  await expect(portal.header).toContainText("succeeded");
  await expect(page.getByRole("link", { name: "Accounts" })).toHaveCount(0);

  // In millionths: topic 65 × 0.05 + 2 × 0.2, urgency 65 × 0.05 + 1 × 0.2, draft 79 × 0.25 + 19 × 1.
  const cost = "$0.00004585";
  await expect(portal.stat("Cost")).toHaveText(cost);
  await portal.follow("Spending");
  await expect(portal.stat("Balance")).toHaveText("$899,999,999.999954151");
  await expect(portal.row("credit")).toContainText("$900,000,000.000000001");
  await expect(page.getByRole("img", { name: `${cost} in 30 days` })).toBeVisible();
});

test("the admin lowers a balance and revokes an account's key", async ({ portal, admin, request }) => {
  const { own, listed } = await admin.newAccount({ name: "Leaky", balance_usd: 100 });
  await portal.signIn(admin.key, listed);
  await portal.press("Lower balance", portal.row("Leaky"));
  await portal.confirm("Take it off", { Amount: "900" });
  await expect(portal.dialog.getByRole("alert")).toContainText("The balance is only $100");
  await portal.confirm("Take it off", { Amount: "90" });
  await portal.follow("Keys", portal.row("Leaky"));
  await expect(portal.stat("Balance")).toHaveText("$10.00");

  await portal.press("Revoke", portal.row("first key"));
  await portal.confirm("Revoke this key");
  await expect(portal.row("first key")).toContainText("revoked");
  const refused = await request.get("v1/account", { headers: { Authorization: `Bearer ${own.key}` } });
  expect(refused.status()).toBe(401);
});

test("Submit warns of a hold for money, and the hold says how much", async ({ page, portal, admin }) => {
  const { own } = await admin.newAccount({ name: "Short", balance_usd: 0.0001 });
  await own.publish();
  await portal.signIn(own.key, "/submit");
  await page.getByLabel("Batch file").setInputFiles(batchFile(batchLines([tickets.login, tickets.billing])));
  const warning = page.locator(".notice", { hasText: "Runs will be held for money" });
  const lacking = await warning.locator(".money").last().innerText();
  await portal.press("Submit 2 runs");
  await expect(page.locator(".notice")).toContainText(`About ${lacking} more would start all the held runs`);
});
