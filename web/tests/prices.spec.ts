import { expect, test } from "./support/fixtures";
import { tickets, triage } from "./support/tickets";

test("the cost of an unpriced model is not shown as an amount", async ({ portal, api }) => {
  await api.publish(triage.replaceAll(/otium-(small|medium)/g, "unlisted"));
  const id = await api.submit([tickets.billing]);
  await api.settle(id);
  await portal.signIn(api.key, `/run-sets/${id}`);
  await expect(portal.stat("Cost")).toHaveText("unpriced");
  await expect(portal.row("draft")).toContainText("unpriced");
  await expect(portal.row("ticket-1001")).toContainText("unpriced");
});
