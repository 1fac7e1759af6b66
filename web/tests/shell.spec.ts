import { expect, test } from "./support/fixtures";
import { assets, markup, tickets, triage } from "./support/tickets";

test("the page comes with a strict policy, and is not sent twice", async ({ request }) => {
  const response = await request.get("/");
  const { etag = "", "content-security-policy": policy } = response.headers();
  expect(policy).toContain("default-src 'none'");
  expect(policy).toContain("require-trusted-types-for 'script'; trusted-types 'none'");
  expect(policy).not.toMatch(/unsafe|\*|data:|https?:/);
  expect((await request.get("/", { headers: { "If-None-Match": etag } })).status()).toBe(304);
  expect((await request.get("/portal/absent.js")).status()).toBe(404);
});

test("markup stays text wherever a user can put it", async ({ page, portal, api, model }) => {
  await api.publish(triage.replace(/description: Sort.*/, `description: ${JSON.stringify(markup)}`));
  await api.publishAssets({ ...assets, [markup]: markup }, markup);
  await api.post("/api-keys", { name: markup });
  await api.post("/tools", { name: "crm", url: model.url, description: markup });
  await api.post("/webhooks", { url: model.url, description: markup });
  const id = await api.submitLines(
    JSON.stringify({
      custom_id: markup,
      otium: { workflow: "ticket-triage", input: { text: `A refund. ${markup}` } },
    }),
  );
  await portal.signIn(api.key);
  for (const path of [
    "/workflows",
    "/workflows/ticket-triage",
    "/assets/ticket-triage",
    "/keys",
    "/tools",
    "/webhooks",
    `/run-sets/${id}`,
    `/run-sets/${id}?view=results`,
    "/inbox",
  ]) {
    await portal.open("/submit");
    await expect(portal.header).toContainText("Submit a batch");
    await portal.open(path);
    await expect(page.getByRole("main")).toContainText(markup);
    await expect(page.locator("main script, main img")).toHaveCount(0);
  }
});

test("the keyboard reaches sections, rows and ids", async ({ page, portal, api }) => {
  await api.publish();
  const id = await api.submit([tickets.login]);
  await portal.signIn(api.key);
  await page.keyboard.type("gw");
  await expect(portal.row("Sort a support ticket")).toBeVisible();
  await page.keyboard.type("j\n");
  await expect(portal.card("Version 1")).toBeVisible();

  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("combobox").fill(id);
  await expect(page.getByRole("option")).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(portal.header).toContainText(id);
});

test("the chosen theme outlasts a reload", async ({ page, portal, api }) => {
  await portal.signIn(api.key);
  await portal.press("Switch theme");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a dead link and a lost connection are explained", async ({ page, context, portal, api }) => {
  await portal.signIn(api.key, "/run-sets/rs_0000000000000000");
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();

  await context.setOffline(true);
  await portal.follow("Workflows");
  await expect(page.getByRole("main").getByRole("alert")).toHaveText("The server cannot be reached.");
  await context.setOffline(false);
  await expect(page.getByText("No workflows yet")).toBeVisible();
});
