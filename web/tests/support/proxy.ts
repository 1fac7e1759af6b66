import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";

const prefix = "/internal/otium/";

/** A proxy on loopback that ends TLS, serves `target` under a path prefix, and has nothing outside it. */
export async function startProxy(target: string): Promise<{ url: string; stop: () => void }> {
  const options = "req -x509 -newkey rsa:2048 -noenc -subj /CN=127.0.0.1 -days 1 -keyout -".split(" ");
  const pem = execFileSync("openssl", options, { stdio: "pipe" });
  const proxy = createServer({ key: pem, cert: pem }, (incoming, outgoing) => {
    const { url = "", method, headers } = incoming;
    if (!url.startsWith(prefix)) {
      outgoing.writeHead(404).end();
      return;
    }
    const passed = request(target + url.slice(prefix.length), { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(passed).on("error", () => outgoing.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `https://127.0.0.1:${(proxy.address() as AddressInfo).port}${prefix}`,
    stop: () => proxy.close().closeAllConnections(),
  };
}
