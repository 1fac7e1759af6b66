import { type APIRequestContext, expect } from "@playwright/test";
import type { Account, Batch, List, RunSet } from "../../src/api/types";
import { assets, batchLines, triage } from "./tickets";

/** Sets up what a test is not about, and checks what the portal did. */
export class Api {
  constructor(
    private readonly request: APIRequestContext,
    readonly key: string,
  ) {}

  async call<T>(
    method: string,
    route: string,
    options: Parameters<APIRequestContext["fetch"]>[1] = {},
  ): Promise<T> {
    const response = await this.request.fetch(`v1${route}`, {
      method,
      headers: { Authorization: `Bearer ${this.key}` },
      ...options,
    });
    expect(response.ok(), await response.text()).toBe(true);
    return (await response.json()) as T;
  }

  get = <T>(route: string) => this.call<T>("GET", route);
  post = <T>(route: string, data: unknown = {}) => this.call<T>("POST", route, { data });

  patch = (route: string, data: unknown) => this.call("PATCH", route, { data });
  delete = (route: string) => this.call("DELETE", route);
  list = async <T>(route: string) => (await this.get<List<T>>(route)).data;

  publishAssets = (content: unknown = assets, comment = "") =>
    this.post("/assets", { bundle: "ticket-triage", assets: content, comment });

  async publish(document = triage): Promise<void> {
    await this.publishAssets();
    await this.post("/workflows", { document });
  }

  submit = (texts: string[], workflow?: string) => this.submitLines(batchLines(texts, workflow));

  /** Gives the run set's id. */
  async submitLines(lines: string): Promise<string> {
    const multipart = { purpose: "batch", file: batchFile(lines) };
    const { id } = await this.call<{ id: string }>("POST", "/files", { multipart });
    const batch = { input_file_id: id, endpoint: "/v1/chat/completions", completion_window: "24h" };
    return (await this.post<{ run_set_id: string }>("/batches", batch)).run_set_id;
  }

  /** Gives the batch, which has no run set yet if the table is large. */
  async submitTable(content: string, workflow: string, fields = {}): Promise<Batch> {
    const multipart = { purpose: "batch", file: tableFile(content) };
    const { id } = await this.call<{ id: string }>("POST", "/files", { multipart });
    return this.post<Batch>("/batches", { input_file_id: id, workflow, ...fields });
  }

  /** Gives the run set's id, once it has gone as far as it can. */
  async runTable(content: string, workflow: string, fields = {}): Promise<string> {
    const id = (await this.submitTable(content, workflow, fields)).run_set_id;
    await this.settle(id);
    return id;
  }

  /** For the admin. Gives the account's own client, its route, and the page of Accounts that lists it. */
  async newAccount(fields: { name: string; balance_usd?: number; monthly_limit_usd?: number }) {
    const before = (await this.list<Account>("/admin/accounts?limit=1000")).at(-1)?.id ?? "";
    const { account, key } = await this.post<{ account: Account; key: string }>("/admin/accounts", fields);
    return {
      own: new Api(this.request, key),
      route: `/admin/accounts/${account.id}`,
      listed: `/accounts?after=${before}`,
    };
  }

  /** Waits until no run has a step that the server could work on. */
  async settle(id: string): Promise<void> {
    await expect
      .poll(async () => (await this.get<RunSet>(`/run-sets/${id}`)).counts.running ?? 0, { timeout: 120_000 })
      .toBe(0);
  }
}

export const tableFile = (content: string) => ({
  name: "inbox.csv",
  mimeType: "text/csv",
  buffer: Buffer.from(content),
});

export const batchFile = (content: string) => ({
  name: "tickets.jsonl",
  mimeType: "application/jsonl",
  buffer: Buffer.from(content),
});
