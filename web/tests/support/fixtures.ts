import { test as base, type ConsoleMessage, expect } from "@playwright/test";
import { Api } from "./api";
import { Model } from "./model";
import { Portal } from "./portal";
import { startPostgres } from "./postgres";
import { startProxy } from "./proxy";
import { type Server, startServer } from "./server";

/** The browser logs each refusal by the API and each lost request, which tests provoke on purpose. */
const isRefusal = (message: ConsoleMessage) =>
  /ERR_(INTERNET_DISCONNECTED|CONNECTION_RESET)/.test(message.text()) ||
  (/status of 4\d\d/.test(message.text()) && message.location().url.includes("/v1/"));

export interface Deployment {
  isOnPostgres: boolean;
  isBehindProxy: boolean;
}

export const test = base.extend<
  { admin: Api; api: Api; portal: Portal },
  Deployment & { model: Model; server: Server }
>({
  isOnPostgres: [false, { scope: "worker", option: true }],
  isBehindProxy: [false, { scope: "worker", option: true }],

  model: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const model = new Model();
      await model.start();
      await provide(model);
      model.stop();
    },
    { scope: "worker" },
  ],

  server: [
    async ({ model, isOnPostgres, isBehindProxy }, provide) => {
      const postgres = isOnPostgres ? await startPostgres() : undefined;
      try {
        const server = await startServer(model.url, postgres?.url);
        const proxy = isBehindProxy ? await startProxy(server.url) : undefined;
        await provide({ ...server, url: proxy?.url ?? server.url });
        proxy?.stop();
        await server.stop();
      } finally {
        await postgres?.stop();
      }
    },
    { scope: "worker" },
  ],

  baseURL: ({ server }, provide) => provide(server.url),

  admin: ({ request, server }, provide) => provide(new Api(request, server.adminKey)),

  /** An account of the test's own. */
  api: async ({ request, admin, model }, provide) => {
    model.refusesLongTickets = true;
    const { key } = await admin.post<{ key: string }>("/admin/accounts", { name: "Help desk" });
    await provide(new Api(request, key));
  },

  /** Fails its test, in any tab, for a console error, a breach of the Content-Security-Policy or a stray request. */
  portal: async ({ page, context, server }, provide) => {
    const problems: string[] = [];
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) =>
        console.error(`breach of ${event.violatedDirective}`),
      );
    });
    context.on(
      "console",
      (message) => message.type() === "error" && !isRefusal(message) && problems.push(message.text()),
    );
    context.on("weberror", (event) => problems.push(event.error().stack ?? event.error().message));
    context.on("request", (request) => {
      const url = request.url();
      if (!url.includes(server.url) || url.includes("otium_")) problems.push(`a request for ${url}`);
    });
    await provide(new Portal(page));
    expect(problems).toEqual([]);
  },
});

export { expect };
