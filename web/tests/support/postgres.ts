import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chown, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { randomBytes } from "node:crypto";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

/** PostgreSQL refuses to run as root. */
function clusterOwner() {
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
}

/** A private cluster on loopback, run from Debian's package. */
export async function startPostgres(): Promise<{ url: string; stop: () => Promise<void> }> {
  const installed = "/usr/lib/postgresql";
  const programs = join(installed, (await readdir(installed)).sort().at(-1) ?? "", "bin");
  const folder = await mkdtemp(join(tmpdir(), "otium-postgres-"));
  const password = randomBytes(16).toString("hex");
  await writeFile(join(folder, "password"), password);
  const owner = clusterOwner();
  if (owner) await chown(folder, owner.uid, owner.gid);
  const run = (program: string, ...options: string[]) =>
    execFileSync(join(programs, program), ["--pgdata=data", ...options], { cwd: folder, ...owner });

  run(
    "initdb",
    "--no-sync",
    "--username=otium",
    "--pwfile=password",
    "--auth=password",
    "--encoding=UTF8",
    "--locale=C",
  );
  const port = await freePort();
  run("pg_ctl", "start", "--log=log", `--options=-h 127.0.0.1 -p ${port} -k '' -c fsync=off`);
  return {
    url: `postgresql://otium:${password}@127.0.0.1:${port}/postgres`,
    async stop() {
      run("pg_ctl", "stop", "--mode=immediate");
      await rm(folder, { recursive: true });
    },
  };
}
