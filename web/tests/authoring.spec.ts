import { expect, test } from "./support/fixtures";
import { assets, triage } from "./support/tickets";

test("the starter's tests pass, and a failing case says what differed", async ({ page, portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await portal.press("Run tests");
  await expect(portal.card("Test results")).toContainText("1 passed, 0 failed");

  await portal.write(
    "Test file",
    "cases:\n  - name: cross\n    input: { text: Awful. }\n    nodes: { mood: { output: unhappy } }\n",
  );
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(portal.card("Test results")).toContainText("0 passed, 1 failed");
  await expect(portal.text("What differed")).toContainText("reply");
});

test("an edit survives a reload, is compared, published and retired", async ({ page, portal, api }) => {
  await api.publish();
  await portal.signIn(api.key, "/workflows/ticket-triage");
  await portal.follow("Edit");
  await portal.write("Workflow document", triage.replace("Write a reply.", "Write a kind reply."));
  await page.reload();
  await portal.press("Changes");
  await expect(page.locator(".cm-changedLine")).toHaveText([/Write a kind reply/]);

  await portal.press("Publish");
  await expect(portal.dialog.locator(".cm-deletedChunk")).toContainText("Write a reply.");
  await portal.confirm("Publish this version");
  await portal.press("Changes since 1");
  await expect(portal.card("Version 2").locator(".cm-changedText")).toContainText("kind");

  const statuses = portal.card("Versions").locator(".badge");
  await portal.press("Retire");
  await portal.confirm("Retire this version");
  await expect(statuses).toHaveText(["retired", "in use"]);
  await portal.press("Restore");
  await expect(statuses).toHaveText(["in use", "published"]);
});

test("typing over a selection, and discarding the draft", async ({ page, portal, api }) => {
  await portal.signIn(api.key, "/editor");
  const editor = page.getByRole("textbox", { name: "Workflow document" });
  await editor.press("ControlOrMeta+a");
  await page.keyboard.type("nmae: x");
  await expect(portal.card("Findings")).toContainText("unknown_key");
  await portal.press("Discard the draft");
  await portal.confirm("Discard it");
  await expect(editor).toContainText("name: feedback-reply");
  await expect(portal.card("Findings")).toHaveText("No findings");
});

test("assets are compared, deprecated and purged", async ({ page, portal, api }) => {
  await api.publishAssets();
  await portal.signIn(api.key, "/assets");
  await portal.follow("ticket-triage");
  await portal.press("New version");
  await portal.write("Assets", "tone: warm\ntone: cold\n");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  await expect(page.getByLabel("Comment")).toBeFocused();
  await portal.confirm("Publish");
  await expect(portal.dialog.getByRole("alert")).toContainText("duplicated mapping key (2:1)");
  await portal.write("Assets", JSON.stringify(assets).replace("30 days", "60 days"));
  await portal.confirm("Publish", { Comment: "Longer refunds" });
  await portal.press("Changes since 1");
  await expect(page.locator(".cm-changedLine")).toHaveText([/possible for 60 days/]);

  await portal.press("Deprecate");
  await portal.confirm("Deprecate this version");
  await expect(portal.card("Versions").locator(".badge")).toHaveText(["deprecated", "in use"]);

  await portal.press("Purge");
  await expect(page.getByRole("button", { name: "Purge for good" })).toBeDisabled();
  await portal.confirm("Purge for good", { "Type ticket-triage@2 to confirm": "ticket-triage@2" });
  await expect(page.getByText("Version 2 was purged")).toBeVisible();
});

test("a missing bundle is pointed out before and after publishing", async ({ page, portal, api }) => {
  await portal.signIn(api.key, "/editor");
  await portal.write("Workflow document", triage);
  await portal.press("Publish");
  const hint = "needs the bundle ticket-triage";
  await expect(portal.dialog).toContainText(hint);
  await portal.confirm("Publish this version");
  await expect(portal.card("Version 1")).toBeVisible();
  await expect(page.getByRole("main")).toContainText(hint);
});
