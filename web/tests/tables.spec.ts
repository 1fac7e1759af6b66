// Tables and their results, off the main path that journey.spec.ts takes.

import type { Parked, RunSet } from "../src/api/types";
import { tableFile } from "./support/api";
import { expect, test } from "./support/fixtures";
import { inbox, mail, routing } from "./support/inbox";
import { markup, question, tickets } from "./support/tickets";

test("a table that does not fit is explained, and a lost reply buys nothing twice", async ({
  page,
  portal,
  api,
}) => {
  await api.post("/workflows", { document: routing });
  await portal.signIn(api.key, "/submit");
  await page.getByLabel("Batch file").setInputFiles(tableFile("Mesage\nHello\n"));
  await expect(page.getByRole("alert")).toContainText('is it "Mesage"?');

  await page.getByLabel("Batch file").setInputFiles(tableFile(inbox(6)));
  await expect(portal.button("Submit 6 runs")).toBeEnabled();
  await page.getByLabel("Id column").fill("Ticket");
  await page.keyboard.press("Enter");
  await portal.press("Try a sample");
  await portal.loseReply(/batches$/);
  await portal.confirm("Run the sample");
  await expect(portal.dialog.getByRole("alert")).toContainText("No reply came");
  await portal.confirm("Run the sample");
  await expect(portal.stat("Already answered")).toHaveText("3");

  await portal.loseReply(/batches$/);
  await portal.press("Submit 6 runs");
  await expect(page.getByRole("alert")).toContainText("No reply came");
  for (const label of ["Workflow", "Id column"])
    await expect(page.getByLabel(label, { exact: true })).toBeDisabled();
  await portal.press("Submit 6 runs");
  await expect(page.getByRole("link", { name: "T-4106" })).toBeVisible();
  await expect(portal.labels("status")).toHaveText(["succeeded 6"]);
  const bought = (await api.list<RunSet>("/run-sets")).map(({ nodes }) => nodes[0]?.attempts);
  expect(bought).toEqual([3, 3]);

  await portal.follow("Submit");
  await page
    .getByLabel("Batch file")
    .setInputFiles(tableFile(inbox(6).replace("morning.", "morning. Help!")));
  await page.getByLabel("Id column").fill("Ticket");
  await page.keyboard.press("Enter");
  await expect(portal.stat("Already answered")).toHaveText("5");

  await api.post("/workflows", {
    document: routing
      .replace("route-mail", "scans")
      .replace(/input:\n( {2}.*\n)+/, "input: { files: [file] }\n")
      .replace("input.message", "input.file.text"),
  });
  await portal.open("/submit?workflow=scans");
  await expect(page.getByRole("alert")).toContainText("only the command line can send");
});

test("a large table is followed through its check, and a refused one can be found again", async ({
  page,
  portal,
  api,
}) => {
  await api.post("/workflows", { document: routing });
  const rows = Array.from(
    { length: 30 },
    (_, n) => `${n},"${mail[0]?.message ?? ""}",${"x".repeat(40_000)}\n`,
  );
  const large = `custom_id,message,padding\n${rows.join("")}`;
  await api.submitTable(`${large}7,again,\n`, "route-mail");
  await portal.signIn(api.key);
  await portal.follow("inbox.csv", portal.card("Tables that have not started"));
  await expect(page.getByRole("alert")).toContainText(/nothing was charged.*both have the id "7"/);

  await portal.follow("Submit");
  await page.getByLabel("Batch file").setInputFiles(tableFile(large));
  await portal.press("Submit 30 runs");
  await expect(portal.labels("route.team")).toHaveText(["delivery 30"]);
});

test("a running job's rows are pending, and its file says that it is partial", async ({
  page,
  portal,
  api,
  admin,
}) => {
  await api.post("/workflows", { document: question() });
  const id = await api.submit(["One?", "Two?"], "question");
  await api.settle(id);
  await page.addInitScript(() => (window.showSaveFilePicker = undefined));
  await portal.signIn(api.key, `/run-sets/${id}?view=results`);
  await expect(portal.labels("status")).toHaveText(["pending 2"]);
  const parked = (await api.list<Parked>("/parked")).find(({ request }) => request === "One?");
  await api.post(`/runs/${parked?.run_id ?? ""}/nodes/ask/resume`, { output: markup });
  await expect(portal.row("One?")).toContainText(markup);
  await expect(page.locator("main script, main img")).toHaveCount(0);

  const { name, buffer } = await portal.download("CSV");
  expect(name).toBe("tickets-results-partial.csv");
  expect(String(buffer)).toMatch(/^custom_id,text,ask,status.*One\?.*succeeded.*Two\?,,pending/s);

  await portal.press("Sign out");
  await portal.signIn(admin.key, `/run-sets/${id}?view=results`);
  await expect(page.getByText("The link may belong to another account")).toBeVisible();
});

test("two run sets are scored side by side", async ({ page, portal, api }) => {
  const guess = {
    name: "route-mail",
    nodes: { route: { value: { team: "delivery", of: "${input.message}" } } },
  };
  await api.post("/workflows", { document: JSON.stringify(guess) });
  const first = await api.runTable(inbox(26), "route-mail");
  await api.post("/workflows", { document: routing });
  await portal.signIn(api.key, `/run-sets/${await api.runTable(inbox(26), "route-mail")}?view=scores`);
  await page.getByLabel("Label column").selectOption("Handled by");
  await page.getByLabel("Compare with").selectOption(first);
  await expect(portal.row("Accuracy")).toHaveText("Accuracy38.5%92.3%");
  await expect(portal.card("Summary")).toContainText("fixed 14 rows and broke 0: better, and unlikely");
});

test("values, samples, optional steps, lists and a reduce are shown as what they are", async ({
  page,
  portal,
  api,
}) => {
  const ask = (instruction: string, content: string) => ({
    target: { product: "otium-small" },
    body: {
      temperature: 1,
      messages: [
        { role: "system", content: instruction },
        { role: "user", content },
      ],
    },
  });
  const nodes = {
    parts: { value: [tickets.login, tickets.long, "${input.text}"] },
    votes: { samples: 2, ...ask("Rate it.", "${input.text}") },
    extra: { optional: true, ...ask("Write it.", tickets.long) },
    replies: {
      for_each: { in: "nodes.parts.output", max: 3, on_failure: "skip" },
      ...ask("Write it.", "${each.value}"),
    },
    merged: {
      reduce: { in: "nodes.parts.output", chunk: 3, on_failure: "skip" },
      ...ask("Write it.", "${each.value}"),
    },
    summary: {
      scope: "set",
      reduce: { in: "set.nodes.votes.outputs[*].output[*]", chunk: 5 },
      ...ask("Write a summary.", "${each.value}"),
    },
  };
  await api.post("/workflows", { document: JSON.stringify({ name: "kinds", nodes }) });
  await portal.signIn(api.key, `/run-sets/${await api.submit([tickets.billing], "kinds")}`);
  await expect(portal.header).toContainText("succeeded");
  const tags = ["samples", "optional", "each", "reduce", "set, reduce"];
  await expect(page.locator(".step-tag")).toHaveText(tags);
  await expect(portal.card("Failures")).toContainText("extra (optional)");
  await expect(portal.row("replies", portal.card("Left out of lists"))).toContainText(
    "too long for the model1",
  );
  await portal.press("Results");
  await expect(portal.text("summary")).toContainText("Thank you for writing");

  await portal.follow("ticket-1001");
  await expect(portal.card("Step extra")).toContainText("does not count against the run");
  await portal.follow("replies");
  await expect(page.getByRole("list", { name: "Left out" })).toContainText(/Element 1.*context_overflow/);
  await portal.follow("merged");
  await expect(portal.card("Step merged").locator(".badge").first()).toHaveText("halved");
  await portal.follow("votes");
  await expect(portal.card("Step votes")).toContainText("Sample 1");
  await portal.open("/editor/kinds");
  await expect(portal.card("Plan").locator(".step-tag")).toHaveText(tags);
});

test("a shortcut says what it saved and promises, and the grid which answers it learned", async ({
  portal,
  api,
}) => {
  const messages = [
    { role: "system", content: "Name the topic." },
    { role: "user", content: "${input.text}" },
  ];
  const output = { validators: [{ type: "one_of", values: ["login", "billing"] }] };
  const topic = {
    target: { product: "otium-small" },
    body: { messages },
    output,
    shortcut: { agreement: 0.9 },
  };
  await api.post("/workflows", { document: JSON.stringify({ name: "quick", nodes: { topic } }) });
  const rows = Array.from(
    { length: 1000 },
    (_, n) => `${n % 2 ? "Where is invoice" : "Locked out of desk"} ${n}`,
  );
  const route = `/run-sets/${await api.runTable(`text\n${rows.join("\n")}`, "quick")}`;
  const learned = (await api.get<RunSet>(route)).nodes[0]?.shortcut?.learned ?? 0;
  await portal.signIn(api.key, route);
  await expect(portal.labels("topic.source")).toHaveText([`learned ${learned}`, `model ${1000 - learned}`]);
  await portal.press("Steps and runs");
  await expect(portal.row("Shortcut of topic")).toContainText(
    new RegExp(`\\$0\\.\\d+.*learned ${learned}\\. At least (9\\d|100)`),
  );
});

test("counts, a search and pages reach past what one request reads", async ({ page, portal, api }) => {
  await api.post("/workflows", {
    document: JSON.stringify({ name: "copy", nodes: { copy: { value: "${input.kind}" } } }),
  });
  const kinds = Array.from({ length: 20_040 }, (_, n) => (n < 19_980 ? "usual" : "late"));
  await portal.signIn(api.key, `/run-sets/${await api.runTable(`kind\n${kinds.join("\n")}`, "copy")}`);
  await expect(portal.labels("copy")).toHaveText(["usual 19,980", "late 60"]);
  await portal.labels("copy").last().click();
  const ids = portal.card("Results").getByRole("link");
  const from = (first: number, length: number) => Array.from({ length }, (_, n) => String(first + n));
  await expect(ids).toHaveText(from(19_981, 50));
  await portal.press("Next");
  await expect(ids).toHaveText(from(20_031, 10));
  await expect(portal.button("Next")).toBeDisabled();
  await page.getByLabel("Search every column").fill("20040");
  await page.keyboard.press("Enter");
  await expect(ids).toHaveText(["20040"]);
});
