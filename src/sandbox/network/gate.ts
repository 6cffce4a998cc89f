import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { canonicalName, formatHost, isAddress } from "../../config/hosts.ts";
import { ADDRESS_KINDS, type AddressKind, kindOfAddress } from "../../system/addresses.ts";
import type { Environment } from "../../system/environment.ts";
import type { Confinement, NetworkAccess } from "../confinement.ts";
import { PackageSources } from "./package_sources.ts";
import { isLoopback, listedRules, matches, type Rule, type Target } from "./rules.ts";
import { upstreamFor } from "./upstream.ts";

/** What a process that is running has added to its run's network. */
export interface Grant extends NetworkAccess {
  /** Its own variables, which may name a proxy. */
  env: Environment;
}

/** How to reach a host: through the person's proxy, or at addresses that have been checked. */
export type Route = { upstream: string } | { addresses: LookupAddress[] };

/** Its message is for the agent, and for the person who reads the log. */
export class Refusal extends Error {}

/** An agent could ask for new names without end. */
const MOST_REPORTED = 50;
/** Behind a proxy, a resolver may never answer for outside names. */
const LOOKUP_BEHIND_PROXY_MS = 300;
const LOOPBACK = [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }];

const UPGRADE = ' To allow other hosts too, as version 0.1.0 did, set sandbox.network to "open" in the config.';

function resolve({ name }: Target): Promise<LookupAddress[]> {
  if (name === "localhost") return Promise.resolve(LOOPBACK);
  if (!isAddress(name)) return lookup(name, { all: true });
  return Promise.resolve([{ address: name.replace(/[[\]]/g, ""), family: name.startsWith("[") ? 6 : 4 }]);
}

const depth = (kind: AddressKind): number => ADDRESS_KINDS.indexOf(kind);

/** Decides, for one run, where each connection may go. */
export class Gate {
  readonly #sources: PackageSources;
  readonly #reported = new Set<string>();
  readonly #behindProxy = new Map<string, Promise<LookupAddress[]>>();

  /** `standing` gives the rules that need no search. */
  constructor(
    private readonly confinement: Confinement,
    private readonly run: { grants: Set<Grant>; standing(): Promise<Rule[]>; signal: AbortSignal },
  ) {
    this.#sources = new PackageSources(confinement, run.signal);
  }

  /** The rules in batches, the cheapest to find first. */
  async *#rules(client: string): AsyncGenerator<Rule[]> {
    yield await this.run.standing();
    yield* this.#sources.rules(client);
    const asked = await this.confinement.askAllowedHosts?.().catch(() => []) ?? [];
    yield listedRules(asked).map((rule) => ({ ...rule, reach: "public" }));
  }

  async #upstream(target: Target, plain: boolean, rules: Rule[]): Promise<string | undefined> {
    const env = Object.assign({}, this.confinement.settings.env, ...[...this.run.grants].map(({ env }) => env));
    const forPackages = rules.some(({ packages }) => packages);
    return upstreamFor(forPackages ? { ...await this.#sources.proxyVariables(), ...env } : env, target, plain);
  }

  /** The proxy looks the name up itself. All that can be done is to refuse one that is private from here. */
  #peek(target: Target): Promise<LookupAddress[]> {
    const found = this.#behindProxy.get(target.name) ??
      Promise.race([resolve(target).catch(() => []), sleep(LOOKUP_BEHIND_PROXY_MS, [], { ref: false })]);
    this.#behindProxy.set(target.name, found);
    return found;
  }

  /**
   * The way to `target`. Throws a `Refusal`, or the resolver's error. A name is looked up only once a rule allows it,
   * since a lookup is itself a message to whoever owns the name. `client` is the caller's User-Agent.
   */
  async route(target: Target, { plain = false, direct = false, client = "" } = {}): Promise<Route> {
    const known: Rule[] = [];
    let forbidden: string | undefined;
    for await (const batch of this.#rules(client)) {
      known.push(...batch);
      if (!batch.some((rule) => matches(rule, target))) continue;
      const rules = known.filter((rule) => matches(rule, target));
      const upstream = direct ? undefined : await this.#upstream(target, plain, rules);
      const found = await (upstream === undefined ? resolve(target) : this.#peek(target));
      const addresses = found.filter(({ address }) => {
        const listed = known.filter((rule) =>
          rule.name === canonicalName(address) && matches(rule, at(address, target))
        );
        return [...rules, ...listed].some(({ reach }) => depth(kindOfAddress(address)) <= depth(reach));
      });
      if (upstream === undefined ? addresses.length === 0 : addresses.length < found.length) {
        forbidden = found.find((one) => !addresses.includes(one))?.address;
        continue;
      }
      const isPublic = found.every(({ address }) => kindOfAddress(address) === "public");
      const setup = [...this.run.grants].find((grant) => grant.setup !== undefined)?.setup;
      if (setup !== undefined && !isLoopback(target)) this.#sources.remember(setup, target, isPublic);
      this.#sources.contacted(target, upstream);
      return upstream === undefined ? { addresses } : { upstream };
    }
    throw this.#refuse(target, forbidden);
  }

  #refuse(target: Target, address: string | undefined): Refusal {
    const { settings, onBlockedHost } = this.confinement;
    const inner = address === undefined ? target : at(address, target);
    const usual = [80, 443].includes(target.port) && address === undefined && !isLoopback(target);
    const entry = usual ? target.name : formatHost(inner);
    const cause = inner.name === target.name
      ? `${entry} is not among the hosts that this run may reach`
      : `${target.name} is at ${address}, which is not a public address`;
    const explanation = `friday-dev refused the connection: ${cause}. ` +
      `The user can allow it by running \`friday-dev allow ${entry}\` in the project.`;
    const limited = settings.config.sandbox.network === "limited";
    if (!this.#reported.has(entry) && this.#reported.size < MOST_REPORTED && !this.run.signal.aborted) {
      onBlockedHost?.(entry, explanation + (limited && this.#reported.size === 0 ? UPGRADE : ""));
      this.#reported.add(entry);
    }
    return new Refusal(explanation);
  }
}

function at(address: string, { port }: Target): Target {
  return { name: canonicalName(address) ?? address, port };
}
