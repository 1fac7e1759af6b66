import { batchFile, tableFile } from "./support/api";
import { expect, test } from "./support/fixtures";
import { inbox, routing } from "./support/inbox";
import { batchLines, tickets, triage } from "./support/tickets";

test("from a broken document to a continued batch", async ({ page, portal, api, model }) => {
  await api.publishAssets();
  await page.addInitScript(() => (window.showSaveFilePicker = undefined));
  await portal.signIn(api.key, "/workflows");

  await test.step("a mistake is shown where it is, and stops publishing", async () => {
    await portal.follow("New workflow");
    await expect(portal.card("Findings")).toHaveText("No findings");
    await portal.write("Workflow document", triage.replace("nodes.urgency.output", "nodes.urgancy.output"));
    await expect(portal.card("Findings")).toContainText(/urgency.*unknown_node/);
    await portal.card("Findings").getByRole("button").click();
    await expect(page.locator(".cm-lintRange-error").first()).toContainText("urgancy");
    await expect(page.getByRole("button", { name: "Publish" })).toBeDisabled();
  });

  await test.step("mended, it has a graph and a price, and is published", async () => {
    await portal.write("Workflow document", triage);
    await expect(portal.card("Findings")).toHaveText("No findings");
    await expect(portal.card("Plan").getByRole("button")).toHaveText([
      /topic/,
      /urgency/,
      /draft/,
      /approve/,
    ]);
    await expect(page.getByRole("group", { name: "Graph of steps" })).toHaveCSS("max-width", /px$/);
    await expect(portal.stat("Cost per item, p50")).toHaveText("$0.000262");
    await portal.press("Publish");
    await portal.confirm("Publish this version");
    await expect(portal.card("Version 1")).toContainText("name: ticket-triage");
  });

  await test.step("a refused file shows its lines, and a good one its price in each window", async () => {
    const lines = batchLines([tickets.login, tickets.refund, tickets.long]);
    await portal.follow("Submit a batch");
    await page.getByLabel("Batch file").setInputFiles(batchFile(`${lines}{"custom_id": \n`));
    await expect(page.getByRole("alert").getByRole("listitem")).toHaveText([/Line 4.*invalid_json_line/]);

    await page.getByLabel("Batch file").setInputFiles(batchFile(lines));
    await expect(portal.stat("Total cost, p50")).toHaveText("$0.000786");
    await page.getByLabel("7d").check();
    await expect(portal.stat("Total cost, p50")).toHaveText("$0.000393");
    await portal.press("Submit 3 runs");
    await expect(page.getByText("1 run parked")).toBeVisible();
  });

  await test.step("a parked step refuses a wrong answer and takes a right one", async () => {
    await portal.follow("Inbox");
    await expect(page.getByRole("figure", { name: "Request" })).toContainText(tickets.refund);
    await page.getByLabel("Yes").check();
    await page.getByLabel("amount").fill("240,50");
    await portal.press("Send answer");
    await expect(page.getByRole("alert")).toContainText("amount must be a plain number");
    await page.getByLabel("amount").fill("900");
    await portal.press("Send answer");
    await expect(page.getByRole("list", { name: "Verdicts" })).toContainText("/amount");
    await page.getByLabel("amount").fill("240.50");
    await portal.press("Send answer");
    await expect(page.getByText("Nothing is waiting for you")).toBeVisible();
  });

  await test.step("the batch ends, with its failure explained and its output to download", async () => {
    await portal.follow("Run sets");
    await portal.follow("ticket-triage@1");
    await expect(portal.header).toContainText("partial");
    await expect(portal.row("context_overflow")).toContainText("draft");

    const output = String((await portal.download("Output lines")).buffer)
      .trim()
      .split("\n");
    expect(output).toHaveLength(3);
    expect(output[1]).toContain('{"approved":true,"amount":240.50}');
  });

  await test.step("a continuation runs only what is left", async () => {
    model.refusesLongTickets = false;
    await portal.press("Continue");
    await expect(portal.dialog).toContainText(/Continue 1 run.*Estimated cost\$0\.000\d+/);
    await portal.confirm("Start the continuation");
    await expect(portal.header).toContainText(/succeeded.*Source run set/);
    await portal.follow("ticket-1003");
    await expect(portal.row("topic", portal.card("Timeline"))).toContainText("carried over");
    await expect(portal.row("draft", portal.card("Timeline"))).toContainText("succeeded");
  });
});

test("a spreadsheet in, answers on screen, a workbook out", async ({ page, portal, api }) => {
  await api.publish();
  await api.post("/workflows", { document: routing });
  await page.addInitScript(() => (window.showSaveFilePicker = undefined));
  await portal.signIn(api.key, "/submit");
  const found = page.getByLabel("Rows found");

  await test.step("its columns are matched, and a bad row is named", async () => {
    await page.getByLabel("Batch file").setInputFiles(tableFile(`${inbox(65)}T-1,Chat,,billing\n`));
    await page.getByLabel("Workflow", { exact: true }).selectOption("route-mail");
    await expect(page.getByLabel("Matches")).toHaveText(/input.messageMessage.*Ticket, Channel, Handled by/);
    await expect(portal.card("Columns").getByRole("listitem")).toHaveText([/^Row 67Column "Message"/]);
    await expect(portal.stat("The price is")).toHaveText("guessed");
  });

  await test.step("a sample shows answers and measures the price, and outlasts a reload", async () => {
    await portal.press("Try a sample");
    await expect(portal.dialog).toContainText(/Estimated cost\$0\.\d+/);
    await portal.confirm("Run the sample");
    await expect(portal.card("Sample")).toContainText(/20 of 20 rows.*route.team/);
    await page.reload();
    await expect(portal.stat("The price is")).toHaveText("measured");
    await portal.press("Submit 66 runs");
    await expect(portal.header).toContainText(/route-mail@1.*partial/);
    await expect(portal.stat("Saved")).toHaveText(/\$0\.\d+/);
  });

  await test.step("each input stands beside its answer, to count, filter, search and page", async () => {
    await expect(portal.labels("status")).toHaveText(["succeeded 65", "failed 1"]);
    await expect(portal.row("T-4102")).toHaveText(/charged twice.*billinghighsucceeded/);
    await portal.press("Next");
    await expect(portal.card("Results").getByRole("row")).toHaveCount(1 + 16);
    await expect(portal.row("T-1")).toContainText(/failed.*Message/);
    await portal.press("billing 15", page.getByRole("group", { name: "route.team" }));
    await expect(portal.labels("Handled by")).toHaveText(["billing 10", "returns 5"]);
    await page.getByLabel("Search every column").fill("vat NUMBER");
    await page.keyboard.press("Enter");
    await expect(found).toHaveText("5 rows");
  });

  await test.step("the answers are scored against a column", async () => {
    await portal.press("Scores");
    await page.getByLabel("Label column").selectOption("Handled by");
    await expect(portal.row("Right")).toContainText("60 of 66 labelled rows");
    await expect(portal.row("returns", portal.card("Commonest mistakes"))).toHaveText("returnsbilling5");
  });

  await test.step("the workbook has every input and answer, as submitting it shows", async () => {
    const workbook = await portal.download("Excel workbook");
    expect(workbook.name).toBe("inbox-results.xlsx");
    // The same workflow would replace its earlier results, so this one has another step key.
    await api.post("/workflows", { document: routing.replaceAll(/\broute\b/g, "sort") });
    await portal.open("/submit?workflow=sort-mail");
    await page.getByLabel("Batch file").setInputFiles(workbook);
    await portal.press("Submit 66 runs");
    await expect(portal.header).toContainText(/partial.*inbox-results.xlsx/);
    await expect(portal.row("T-4102")).toHaveText(/charged twice.*billinghighsucceededbillinghighsucceeded/);
  });
});
