import { api } from "../api/client";
import { useGet } from "../api/hooks";
import type { List, Pool } from "../api/types";
import { ActionButton } from "../components/Button";
import { Ask } from "../components/Dialog";
import { HoldNotice } from "../components/HoldNotice";
import { Card, Page, Stat, Stats } from "../components/Page";
import { Empty, Loaded } from "../components/States";
import { Badge, Money } from "../components/Values";
import { count } from "../lib/format";
import { path } from "../lib/location";

function Orders({ pool: { name, state, stopped, holds } }: { pool: Pool }) {
  const order = (verb: string) => () => api.post(path`/admin/pools/${name}/${verb}`);
  return (
    <>
      {(state === "off" || stopped) && (
        <Ask label="Start now" title={`Start ${name} now?`} verb="Start the pool" act={order("start")}>
          <p>It starts whatever the price, and stops again once it is idle.</p>
        </Ask>
      )}
      {stopped && <ActionButton act={order("resume")}>Resume on demand</ActionButton>}
      {!stopped && (state !== "off" || holds.length > 0) && (
        <Ask label="Stop" title={`Stop ${name}?`} verb="Stop the pool" danger act={order("stop")}>
          <p>
            It stays off until you start or resume it. Its work waits meanwhile, and may miss its deadline
            unless it can spill to an overflow pool.
          </p>
        </Ask>
      )}
    </>
  );
}

function PoolCard({ pool }: { pool: Pool }) {
  return (
    <Card
      title={pool.name}
      actions={
        <>
          <Badge status={pool.state} />
          {pool.driver && <Orders pool={pool} />}
        </>
      }
    >
      <Stats>
        <Stat label="Server" note={pool.driver ? `started by the ${pool.driver} driver` : "always on"}>
          {pool.kind}
        </Stat>
        <Stat label="Queued steps" note={pool.spilling && "spilling to the overflow pool"}>
          {count(pool.queued)}
        </Stat>
        <Stat label="Calls in flight">{count(pool.in_flight)}</Stat>
        <Stat label="Price per hour">{pool.price === null ? "–" : <Money amount={pool.price} />}</Stat>
      </Stats>
      {pool.holds.length > 0 && (
        <div class="padded stack">
          {pool.holds.map((hold, index) => (
            <HoldNotice key={index} hold={hold} />
          ))}
        </div>
      )}
    </Card>
  );
}

const noPools = (
  <Card>
    <Empty icon="pool" title="No pools are configured">
      <p>
        Start <code>otiumd</code> with <code>--backend</code>, or list pools in its configuration file.
      </p>
    </Empty>
  </Card>
);

export function PoolsScreen() {
  return (
    <Page title="Pools" about="The model servers behind the products, shared by all accounts.">
      <Loaded from={useGet<List<Pool>>("/admin/pools", () => 3000)}>
        {({ data }) => (data.length ? data.map((pool) => <PoolCard key={pool.name} pool={pool} />) : noPools)}
      </Loaded>
    </Page>
  );
}
