import { batchFile } from "./support/api";
import { expect, test } from "./support/fixtures";
import { digest, markup, question, tickets, triage } from "./support/tickets";

test("a failure leads to its attempts, where markup stays text", async ({ page, portal, api }) => {
  await api.publish();
  await portal.signIn(api.key, `/run-sets/${await api.submit([tickets.login, tickets.garbled])}`);
  await expect(portal.header).toContainText("partial");
  await portal.press("Continue");
  await expect(portal.dialog).toContainText("Every answer was rejected at topic");
  await page.keyboard.press("Escape");

  await portal.follow("topic", portal.card("Failures"));
  await expect(portal.card("Runs").getByRole("link")).toHaveText(["ticket-1002"]);
  await portal.follow("ticket-1002");
  await expect(portal.text("Prompt: user").first()).toHaveText(markup);
  await expect(portal.text("Answer")).toHaveText([markup, markup]);
  await expect(page.getByRole("list", { name: "Verdicts" })).toHaveCount(2);
  await expect(page.locator("main script, main img")).toHaveCount(0);
});

test("runs are paged and found, and the link keeps the place", async ({ page, portal, api }) => {
  await api.publish();
  await portal.signIn(api.key, `/run-sets/${await api.submit(Array<string>(30).fill(tickets.billing))}`);
  const runs = portal.card("Runs").getByRole("link");
  await expect(runs).toHaveCount(25);
  await portal.press("Next");
  await page.reload();
  await expect(runs).toHaveCount(5);
  await portal.press("Previous");
  await expect(runs).toHaveCount(25);

  await page.getByRole("searchbox").fill("ticket-1028");
  await page.keyboard.press("Enter");
  await expect(runs).toHaveText(["ticket-1028"]);
});

test("a hold says when it ends, and the run set can be cancelled", async ({ page, portal, api }) => {
  await api.publish(triage.replace("otium-medium", "otium-large"));
  await portal.signIn(api.key, `/run-sets/${await api.submit([tickets.login])}`);
  await expect(page.locator(".notice")).toContainText(
    /1 run held at draft.*Gathering.*starts in \d+h.*at the latest/,
  );
  await expect(page.getByRole("button", { name: /^draft/ })).toContainText("1 held");
  await portal.press("Cancel");
  await portal.confirm("Cancel the run set");
  await expect(portal.header).toContainText("cancelled");
});

test("one parked run is answered as JSON, and another cancelled", async ({ page, portal, api }) => {
  await api.publish();
  const id = await api.submit([tickets.refund, tickets.refund]);
  await portal.signIn(api.key, `/run-sets/${id}?status=parked`);
  await portal.follow("ticket-1001");
  await portal.press("JSON");
  await page.getByLabel("Answer, as JSON").fill('{"approved": false, "amount": 0.10000000000000000001}');
  await portal.press("Send answer");
  await expect(portal.header).toContainText("succeeded");
  await expect(portal.text("Output")).toContainText("0.10000000000000000001");

  await page.goBack();
  await portal.follow("ticket-1002");
  await expect(portal.header).toContainText(/ticket-1002.*parked/);
  await portal.press("Cancel");
  await portal.confirm("Cancel the run");
  await expect(portal.header).toContainText("cancelled");
});

test("a rerun is priced first, and repeats only what changed", async ({ portal, api }) => {
  await api.publish();
  const id = await api.submit([tickets.login]);
  await api.publish(triage.replace("Write a reply.", "Write a kind reply."));
  await portal.signIn(api.key, `/run-sets/${id}`);
  await portal.press("Rerun");
  await expect(portal.dialog.getByRole("definition")).toHaveText([
    "1",
    "draft (1), approve (1)",
    "topic (1), urgency (1)",
    /^\$0\.000\d+$/,
  ]);
  await portal.confirm("Start the rerun");
  await expect(portal.header).toContainText(/ticket-triage@2.*succeeded/);
});

test("a download is written as it arrives where the browser can", async ({ page, portal, api }) => {
  // The real picker is a window of the system. This one gives a file in the page's own storage.
  await page.addInitScript(() => {
    window.showSaveFilePicker = async () =>
      (await navigator.storage.getDirectory()).getFileHandle("saved", { create: true });
  });
  await api.publish();
  const id = await api.submit([tickets.billing]);
  await api.settle(id);
  await portal.signIn(api.key, `/run-sets/${id}`);
  await portal.press("Download the output of topic");
  const saved = () =>
    page.evaluate(async () =>
      (await (await window.showSaveFilePicker?.({ suggestedName: "" }))?.getFile())?.text(),
    );
  await expect(async () => expect(await saved()).toContain('"content":"billing"')).toPass();
});

test("ordinary OpenAI lines are submitted and read", async ({ page, portal, api }) => {
  const messages = [
    { role: "system", content: "Rate it." },
    { role: "user", content: tickets.login },
  ];
  const line = {
    custom_id: "plain",
    method: "POST",
    url: "/v1/chat/completions",
    body: { model: "otium-small", messages },
  };
  await portal.signIn(api.key, "/submit");
  await page.getByLabel("Batch file").setInputFiles(batchFile(JSON.stringify(line)));
  await portal.press("Submit 1 run");
  await expect(portal.header).toContainText(/OpenAI requests.*succeeded/);
  await portal.follow("plain");
  await expect(portal.text("Prompt: user")).toHaveText(tickets.login);
  await expect(portal.text("Output")).toContainText('"content": "high"');
});

test("a set run shows each element of its list", async ({ portal, api }) => {
  await api.publish(digest);
  const id = await api.submit([tickets.login, tickets.billing, tickets.refund], "ticket-digest");
  await portal.signIn(api.key, `/run-sets/${id}`);
  await portal.follow("Set run");
  await expect(portal.header).toContainText("succeeded");
  await expect(portal.card("Step digest").locator(".entry > summary")).toHaveText([/Element 0/, /Element 1/]);
});

test("run sets show their file, and are searched", async ({ page, portal, api }) => {
  await api.publish();
  await api.publish(digest);
  await api.submit([tickets.login]);
  await api.submit([tickets.login], "ticket-digest");
  await portal.signIn(api.key);
  await expect(portal.row("tickets.jsonl")).toHaveCount(2);
  await page.getByRole("searchbox").fill("DIGEST");
  await page.keyboard.press("Enter");
  await expect(portal.row("tickets.jsonl")).toHaveText([/ticket-digest/]);
  await page.getByRole("searchbox").fill("");
  await expect(portal.row("tickets.jsonl")).toHaveCount(2);
});

test("a one_of is a choice, and a string that may be null is a text", async ({ page, portal, api }) => {
  const properties = {
    note: { type: ["string", "null"] },
    other: { anyOf: [{ type: "string" }, { type: "null" }] },
  };
  await api.publish(question({ type: "one_of", values: ["keep", "drop"] }));
  await portal.signIn(api.key, `/run-sets/${await api.submit(["Which?"], "question")}`);
  await portal.follow("ticket-1001");
  await page.getByRole("radio", { name: "drop" }).check();
  await portal.press("Send answer");
  await expect(portal.text("Output")).toHaveText("drop");

  await api.publish(
    question({ type: "json_schema", schema: { type: "object", required: ["other"], properties } }),
  );
  await portal.open(`/run-sets/${await api.submit(["Why?"], "question")}`);
  await portal.follow("ticket-1001");
  await page.getByLabel("note (optional)").fill("No quotes needed");
  await portal.press("Send answer");
  await expect(portal.text("Output")).toHaveText('{ "note": "No quotes needed", "other": null }');
});
