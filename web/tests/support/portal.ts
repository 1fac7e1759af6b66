import { expect, type Locator, type Page } from "@playwright/test";
import { readFile } from "node:fs/promises";

/** The portal as a user finds their way in it: by what things are called. */
export class Portal {
  constructor(readonly page: Page) {}

  get dialog(): Locator {
    return this.page.getByRole("dialog");
  }

  /** The title with its status. */
  get header(): Locator {
    return this.page.locator(".page-header");
  }

  card = (name: string) => this.page.getByRole("region", { name, exact: true });
  row = (text: string, within: Page | Locator = this.page) =>
    within.getByRole("row").filter({ hasText: text });
  text = (label: string) => this.page.getByRole("figure", { name: label, exact: true }).locator("pre");
  stat = (label: string) =>
    this.page
      .locator(".stats > div", { has: this.page.getByText(label, { exact: true }) })
      .locator("dd")
      .first();

  open = (path: string) => this.page.goto(`./#${path}`);
  button = (name: string, within: Page | Locator = this.page) =>
    within.getByRole("button", { name, exact: true });
  editor = (label: string) => this.page.getByRole("textbox", { name: label, exact: true });
  press = (name: string, within: Page | Locator = this.page) => this.click(this.button(name, within));
  follow = (name: string, within: Page | Locator = this.page) =>
    this.click(within.getByRole("link", { name }).first());

  /** The pointer comes from elsewhere, or two of a test's quick clicks could pass for a double click. */
  private async click(target: Locator): Promise<void> {
    await this.page.mouse.move(0, 0);
    await target.click();
  }

  /** It shares this one's storage, as a second tab does. */
  async openTab(path: string): Promise<Portal> {
    const tab = new Portal(await this.page.context().newPage());
    await tab.open(path);
    return tab;
  }

  /** The next POST to such an address is carried out, and its reply never arrives. */
  async loseReply(address: RegExp): Promise<void> {
    let isLost = false;
    await this.page.route(address, async (route) => {
      const request = route.request();
      if (isLost || request.method() !== "POST" || request.postData()?.includes('"dry_run":true'))
        return route.fallback();
      isLost = true;
      await route.fetch();
      await route.abort("connectionreset");
    });
  }

  async signIn(key: string, path = "/"): Promise<void> {
    await this.open(path);
    await this.page.getByLabel("API key").fill(key);
    await this.press("Sign in");
    await expect(this.page.getByRole("complementary")).toBeVisible();
  }

  /** Fills in the open dialog, and confirms it. */
  async confirm(verb: string, fields: Record<string, string> = {}): Promise<void> {
    for (const [label, value] of Object.entries(fields))
      await this.dialog.getByLabel(label, { exact: true }).fill(value);
    await this.press(verb, this.dialog);
  }

  /** Through the dialog of Download. The page must have no `showSaveFilePicker`. */
  async download(format: string): Promise<{ name: string; mimeType: string; buffer: Buffer }> {
    await this.press("Download");
    await this.dialog.getByLabel(format).check();
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.confirm("Save the file")]);
    const buffer = await readFile(await file.path());
    return { name: file.suggestedFilename(), mimeType: "application/octet-stream", buffer };
  }

  /** The buttons that count a column's labels. */
  labels = (column: string) =>
    this.card("Results").getByRole("group", { name: column, exact: true }).getByRole("button");

  async takeSecret(label: string): Promise<string> {
    const secret = await this.text(label).innerText();
    await this.press("Done");
    return secret;
  }

  /** Replaces an editor's text, as by pasting. */
  async write(label: string, text: string): Promise<void> {
    const editor = this.page.getByRole("textbox", { name: label });
    await editor.press("ControlOrMeta+a");
    await editor.evaluate((element, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  }
}
