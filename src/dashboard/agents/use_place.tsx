import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentEntry } from "../../lifecycle/readiness.ts";
import { Field, Select } from "../ui/form.tsx";
import { Notice } from "../ui/states.tsx";
import { loadOf, useCluster } from "./workers.tsx";

/** Where a run is to go. All is left out unless a cluster is set up. */
export interface Place {
  worker?: string;
  /** The agents that are ready there, if that is not this machine. */
  ready?: AgentEntry[];
  field?: VNode;
}

export function usePlace(preferred?: string): Place {
  const cluster = useCluster();
  const [chosen, setChosen] = useState(preferred);
  if (!cluster) return {};

  const worker = chosen ?? cluster.default_worker;
  const options = new Map([["local", "This machine"], ["any", "Any worker"]]);
  for (const it of cluster.workers) options.set(it.name, `${it.name} (${loadOf(it)})`);
  if (!options.has(worker)) options.set(worker, `${worker} (not connected)`);
  const takers = cluster.workers.filter(({ name, draining, problem }) =>
    !draining && !problem && [name, "any"].includes(worker)
  );
  const ready = [...new Set(takers.flatMap(({ agents }) => agents))].map((name) => {
    const holders = takers.filter(({ agents }) => agents.includes(name)).map((taker) => taker.name);
    return { name, ready: true, description: `On ${holders.join(", ")}` };
  });
  const field = (
    <>
      <Field label="Worker">
        <Select label="Worker" value={worker} options={[...options]} onChange={setChosen} />
      </Field>
      {worker !== "local" && takers.length === 0 && (
        <Notice text={cluster.problem ?? "No worker can take this now. It will wait for one."} />
      )}
    </>
  );
  return { worker, field, ready: worker === "local" ? undefined : ready };
}
