import { hostsInText } from "../../config/hosts.ts";
import type { Settings } from "../../config/settings.ts";
import type { Environment } from "../../system/environment.ts";
import type { Confinement, NetworkAccess } from "../confinement.ts";
import { listedRules, type Rule } from "./rules.ts";

const ENDPOINT_VARIABLE = /(URL|ENDPOINT|API_BASE|_HOST)(_OVERRIDE)?$/i;

/** What a model's program reaches: its maker's `hosts`, and the URLs that the person has set in `env` and `texts`. */
export function modelNetwork(
  { hosts, env, texts }: { hosts: string[]; env: Environment; texts: string[] },
): NetworkAccess {
  const endpoints = Object.entries(env).flatMap(([name, value = ""]) => ENDPOINT_VARIABLE.test(name) ? [value] : []);
  return {
    rules: [
      // A company's resolver may send a maker's name to a gateway of its own.
      ...hosts.map((name): Rule => ({ name, port: 443, reach: "private" })),
      ...hostsInText([...endpoints, ...texts].join("\n")).map((host): Rule => ({ ...host, reach: "local" })),
    ],
  };
}

/** A code agent is the person's own code. With its shell and its servers, it reaches what its `ctx.http` does. */
export function codeAgentNetwork({ config }: Settings): NetworkAccess {
  const inner = listedRules(config.http.allowHosts.map((entry) => entry.replace(/^https?:\/\/|\/$/gi, "")));
  return {
    rules: [{ name: "*", port: null, reach: "public" }, ...inner.map((rule): Rule => ({ ...rule, reach: "local" }))],
  };
}

/** What the `setup` command reaches on the person's own commit. The hosts that it uses become package sources. */
export function setupNetwork(command: string): NetworkAccess {
  return { rules: [{ name: "*", port: null, reach: "private", packages: true }], setup: command };
}

/** Whether the run is kept from hosts that nobody has allowed. */
export function isLimited({ autonomy, settings }: Pick<Confinement, "autonomy" | "settings">): boolean {
  return autonomy !== "skip-permissions-unsafe" && settings.config.sandbox.network === "limited";
}
