import type { App } from "../../app.ts";
import { describeCluster } from "../../cluster/status.ts";
import type { Check } from "../setup/checks/check.ts";

/** For `doctor`: the NATS server and each worker. Nothing without `cluster.url`. */
export async function checkCluster(app: App): Promise<Check[]> {
  const { configured, url, hub, problem, workers } = await describeCluster(app);
  if (!configured) return [];
  if (problem !== null) return [{ name: "cluster", status: "fail", detail: problem }];
  const lacks = [
    !hub && "This machine's hub is not running: to send runs from here, start `friday-dev serve`.",
    workers.length === 0 && "No worker is connected: start `friday-dev worker` on a machine.",
  ].filter(Boolean);
  return [
    { name: "cluster", status: lacks.length > 0 ? "warn" : "ok", detail: [url, ...lacks].join("\n") },
    ...workers.map(({ name, host, running, slots, draining, agents, problem }): Check => ({
      name: `worker ${name}`,
      status: problem === null && agents.length > 0 ? "ok" : "warn",
      detail: problem ?? `${running} of ${slots} slots busy on ${host}${draining ? ", draining" : ""}; ` +
          (agents.length > 0 ? `agents: ${agents.join(", ")}` : "no agent is ready. Run `friday-dev doctor` there."),
    })),
  ];
}
