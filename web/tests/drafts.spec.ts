// What was typed is not lost: to a second tab, a reload, Esc or a full storage.

import type { RunSet } from "../src/api/types";
import { expect, test } from "./support/fixtures";
import { assets, tickets, triage } from "./support/tickets";

const workflowText = "Workflow document";
const edited = (words: string) => triage.replace("Sort a support ticket", words);

test("each tab keeps its own new workflow, a duplicated one too", async ({ page, portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await portal.write(workflowText, "name: first");
  const second = await portal.openTab("/editor");
  await second.write(workflowText, "name: second");
  const address = page.url();
  const copy = await portal.openTab(new URL(address).hash.slice(1));
  await copy.write(workflowText, "name: third");
  await expect(page).not.toHaveURL(address);

  for (const [tab, text] of [
    [portal, "name: first"],
    [second, "name: second"],
    [copy, "name: third"],
  ] as const) {
    await tab.page.reload();
    await expect(tab.editor(workflowText)).toHaveText(text);
  }
  await portal.follow("Workflows");
  await expect(portal.card("Drafts in this browser").getByRole("link")).toHaveText([
    /third/,
    /second/,
    /first/,
  ]);
});

test("a draft outlasts a newer version, and asks before it replaces that", async ({ page, portal, api }) => {
  await api.publish();
  await portal.signIn(api.key, "/editor/ticket-triage");
  await portal.write(workflowText, edited("Mine"));
  await api.publish(edited("A colleague's"));
  await page.reload();
  await expect(portal.editor(workflowText)).toContainText("Mine");

  await portal.open("/workflows/ticket-triage");
  await portal.follow("Edit");
  await portal.follow("Draft of ticket-triage@1");
  await expect(portal.editor(workflowText)).toContainText("Mine");
  await portal.press("Publish");
  await expect(portal.dialog).toContainText("You began from version 1, but version 2 is in use");
  await expect(portal.button("Publish this version")).toBeDisabled();
  await page.getByLabel("Replace version 2 anyway").check();

  await api.publish(edited("Yet another"));
  await portal.confirm("Publish this version");
  await expect(portal.dialog).toContainText("The newest version of ticket-triage is 3");
  await expect(portal.button("Publish this version")).toBeDisabled();
  await page.getByLabel("Replace version 3 anyway").check();
  await portal.confirm("Publish this version");
  await expect(portal.card("Version 4")).toContainText("Mine");
});

test("the drafts of the previous release are found", async ({ page, portal, api }) => {
  await api.publish();
  const { id } = await api.get<{ id: string }>("/account");
  await portal.signIn(api.key, "/workflows");
  await page.evaluate((account) => {
    localStorage.setItem(`otium.draft ${account} ticket-triage@1`, "name: old text");
    localStorage.setItem(`otium.draft ${account} tests of ticket-triage`, "cases: old tests");
  }, id);
  await page.reload();
  await portal.follow("ticket-triage@1");
  await expect(portal.editor(workflowText)).toHaveText("name: old text");
  await portal.press("Tests");
  await expect(portal.editor("Test file")).toHaveText("cases: old tests");
});

test("a full storage is reported, and the text stays", async ({ page, portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await page.evaluate(() => {
    for (let size = 1 << 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem("filler", (localStorage.getItem("filler") ?? "") + "x".repeat(size));
      } catch {
        continue;
      }
    }
  });
  await portal.write(workflowText, "name: precious");
  await expect(page.getByRole("alert")).toContainText("storage is full");
  await portal.follow("Workflows");
  await portal.follow("precious");
  await expect(portal.editor(workflowText)).toHaveText("name: precious");

  await page.evaluate(() => localStorage.removeItem("filler"));
  await portal.write(workflowText, "name: saved");
  await expect(page.getByText("storage is full")).toBeHidden();
  await page.reload();
  await expect(portal.editor(workflowText)).toHaveText("name: saved");
});

test("Discard asks first, and takes only the file on screen", async ({ portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await portal.write(workflowText, "name: mine");
  await portal.press("Discard the draft");
  await portal.press("Close");
  await portal.press("Tests");
  await expect(portal.button("Discard the draft")).toBeHidden();
  await portal.write("Test file", "cases: mine");
  await portal.press("Discard the tests");
  await portal.confirm("Discard it");
  await expect(portal.editor("Test file")).toContainText("a happy writer");
  await portal.press("Workflow");
  await expect(portal.editor(workflowText)).toHaveText("name: mine");
});

test("a new workflow takes neither a used name nor the starter's tests", async ({ portal, api }) => {
  await api.publishAssets();
  await portal.signIn(api.key, "/editor");
  await portal.write(workflowText, triage);
  await expect(portal.card("Plan")).toContainText("urgency");
  await portal.press("Publish");
  await portal.confirm("Publish this version");
  await portal.follow("Edit");
  await portal.press("Tests");
  await expect(portal.editor("Test file")).toContainText("every step is answered");
  await portal.write("Test file", "cases: mine");

  const other = await portal.openTab("/editor");
  await other.write(workflowText, edited("A stranger"));
  await other.press("Publish");
  await expect(other.dialog).toContainText("There is already a workflow named ticket-triage");
  await expect(other.button("Publish this version")).toBeDisabled();

  await other.follow("ticket-triage", other.dialog);
  await other.follow("Edit");
  await other.press("Tests");
  await expect(other.editor("Test file")).toHaveText("cases: mine");
  await other.write("Test file", "cases: from the other tab");
  await expect(portal.editor("Test file")).toHaveText("cases: from the other tab");
});

test("a bundle's draft outlasts its dialog and a reload, and takes no used name", async ({
  page,
  portal,
  api,
}) => {
  await api.publishAssets();
  await portal.signIn(api.key, "/assets");
  await portal.press("New bundle");
  await portal.write("Assets", "tone: warm");
  await page.getByLabel("Name").fill("ticket-triage");
  await portal.press("Close");
  await page.reload();
  await portal.press("New bundle");
  await expect(portal.editor("Assets")).toHaveText("tone: warm");
  await portal.confirm("Publish");
  await expect(portal.dialog.getByRole("alert")).toContainText(
    "There is already a bundle named ticket-triage",
  );
  await portal.confirm("Publish", { Name: "tones" });
  await expect(portal.card("Version 1")).toContainText("tone: warm");
});

test("a bundle's next version starts from the one in use, and asks before it replaces another", async ({
  page,
  portal,
  api,
}) => {
  await api.publishAssets();
  await api.publishAssets({ tone: "A mistake" });
  await api.delete("/assets/ticket-triage/2");
  await portal.signIn(api.key, "/assets/ticket-triage?version=2");
  await portal.press("New version");
  await expect(portal.editor("Assets")).toContainText("Refunds are possible");
  await portal.write("Assets", "tone: Mine");

  await api.publishAssets({ ...assets, tone: "A colleague's" });
  // A refresh may or may not come first. Either way, this publishes nothing.
  await portal.dialog.getByLabel("Comment").press("Enter");
  await expect(portal.dialog).toContainText("You began from version 1, but version 3 is in use");
  await page.getByLabel("Replace version 3 anyway").check();
  await portal.confirm("Publish");
  await expect(portal.card("Version 4")).toContainText("tone: Mine");
});

test("an edit from an outdated form is a conflict, and keeps both changes", async ({
  page,
  portal,
  admin,
}) => {
  const { route, listed } = await admin.newAccount({ name: "Old name", monthly_limit_usd: 100 });
  await portal.signIn(admin.key, listed);
  await portal.press("Edit", portal.row("Old name"));
  const other = await portal.openTab(listed);
  await other.press("Edit", other.row("Old name"));
  await other.confirm("Save", { "Monthly limit": "5" });
  await expect(other.dialog).toBeHidden();

  await portal.confirm("Save", { Name: "New name" });
  await expect(portal.dialog.getByRole("alert")).toContainText("monthly_limit_usd was changed to 5");
  await expect(page.getByLabel("Monthly limit")).toHaveValue("5");
  await portal.confirm("Save");
  await expect(portal.dialog).toBeHidden();
  expect(await admin.get(route)).toMatchObject({ name: "New name", monthly_limit_usd: 5 });
});

test("Esc drops neither a filled-in dialog nor a secret", async ({ page, portal, api }) => {
  const pressEscapeOften = async () => {
    for (let times = 0; times < 3; times++) await page.keyboard.press("Escape");
  };
  await portal.signIn(api.key, "/keys");
  await portal.press("New key");
  await page.keyboard.press("Escape");
  await expect(portal.dialog).toBeHidden();

  await portal.press("New key");
  await page.getByLabel("Name").fill("nightly");
  await pressEscapeOften();
  await portal.confirm("Create");
  await expect(portal.text("API key")).toBeVisible();
  await pressEscapeOften();
  expect(await portal.takeSecret("API key")).toMatch(/^otium_/);
  await expect(portal.dialog).toBeHidden();
});

test("an answer outlasts paging and a reload, and moves between the form and JSON", async ({
  page,
  portal,
  api,
}) => {
  await api.publish();
  const id = await api.submit(Array<string>(26).fill(tickets.refund));
  await api.settle(id);
  await portal.signIn(api.key, "/inbox");
  const first = portal.card("ticket-1001 · approve");
  await first.getByLabel("Yes").check();
  await first.getByLabel("amount").fill("12.50");
  await portal.press("Next");
  await portal.press("Previous");
  await page.reload();

  await portal.press("JSON", first);
  const json = first.getByLabel("Answer, as JSON");
  await expect(json).toHaveValue('{\n  "approved": true,\n  "amount": 12.50\n}');
  await json.fill('{"approved": false, "amo');
  await portal.press("Form", first);
  await portal.press("JSON", first);
  await expect(json).toHaveValue('{"approved": false, "amo');
  await json.fill('{"approved": false, "amount": 3, "note": "Late"}');
  await portal.press("Form", first);
  await expect(first.getByLabel("No", { exact: true })).toBeChecked();
  await expect(first.getByLabel("note")).toHaveValue("Late");
  await portal.press("Send answer", first);
  await expect.poll(async () => (await api.get<RunSet>(`/run-sets/${id}`)).completed).toBe(1);
});
