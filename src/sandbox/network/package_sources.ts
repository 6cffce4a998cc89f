import { dirname, join } from "node:path";
import { allowedHostsFile, formatHost, hostsInText, parseHost } from "../../config/hosts.ts";
import { sha256 } from "../../system/digest.ts";
import type { Environment } from "../../system/environment.ts";
import { makeFolder, readRecord, replaceFile } from "../../system/files.ts";
import { ifPossible, realPath } from "../../system/paths.ts";
import type { Confinement } from "../confinement.ts";
import { mirrorsFor } from "../mirrors.ts";
import { downloadUrls } from "./download_hosts.ts";
import { askManager, installedManagers, isLikely, type Manager } from "./package_managers.ts";
import { projectSources } from "./project_sources.ts";
import { matches, type Rule, type Target } from "./rules.ts";

const HOUR_MS = 3_600_000;
/** How long an answer is used again. An empty one may come of a passing fault. */
const KEPT_MS = { answer: 7 * 24 * HOUR_MS, nothing: HOUR_MS };

function rulesFor(urls: string[], reach: Rule["reach"]): Rule[] {
  return hostsInText(urls.join("\n")).map((host) => ({ ...host, reach, packages: true }));
}

/** The values of `work`, each as soon as it is there. */
async function* asTheyCome<T>(work: Promise<T>[]): AsyncGenerator<T> {
  const left = new Map(work.map((one, index) => [index, one.then((value) => ({ index, value }))]));
  while (left.size > 0) {
    const { index, value } = await Promise.race(left.values());
    left.delete(index);
    yield value;
  }
}

/**
 * Finds the hosts that a project's packages come from, beyond those in the person's settings files. Nothing is looked
 * for until a run asks for a host that no other rule allows.
 */
export class PackageSources {
  /** Set by the first search. */
  #project?: Promise<Rule[]>;
  /** What programs and indexes have answered, by question. */
  readonly #answers = new Map<string, Promise<string[]>>();
  /** The hosts that the run has reached, each with the proxy that led there. */
  readonly #contacted = new Map<string, string | undefined>();

  constructor(private readonly confinement: Confinement, private readonly signal: AbortSignal) {}

  /** The sources in batches, the cheapest to find first. `client` is the User-Agent of the program that waits. */
  async *rules(client: string): AsyncGenerator<Rule[]> {
    yield this.#reachedBySetup().rules;
    yield await (this.#project ??= this.#fromProject());
    const mirrors = await mirrorsFor(this.confinement);
    const indexes = new Set(mirrors.urls);
    const managers = installedManagers(this.confinement).map((manager) => this.#ask(manager, client, mirrors.urls));
    for await (const urls of asTheyCome(managers)) {
      for (const url of urls) indexes.add(url);
      yield rulesFor(urls, "local");
    }
    for await (const urls of asTheyCome([...indexes].map((url) => this.#downloadsOf(url)))) {
      yield rulesFor(urls, "private");
    }
  }

  /** The proxy that the package managers' own settings name. */
  async proxyVariables(): Promise<Environment> {
    return (await mirrorsFor(this.confinement)).proxy;
  }

  contacted(target: Target, upstream: string | undefined): void {
    this.#contacted.set(formatHost(target), upstream);
  }

  /** Notes for all the project's runs that `setup` reached `target`. What another `setup` command reached is dropped. */
  remember(setup: string, target: Target, isPublic: boolean): void {
    const { path, digest, rules } = this.#reachedBySetup();
    const same = digest === sha256(setup);
    if (same && rules.some((rule) => matches(rule, target))) return;
    makeFolder(dirname(path));
    const line = `${sha256(setup)} ${isPublic ? "public" : "private"} ${formatHost(target)}\n`;
    Deno.writeTextFileSync(path, line, { append: same || digest === undefined, mode: 0o600 });
  }

  #reachedBySetup(): { path: string; digest: string | undefined; rules: Rule[] } {
    const { settings: { home, repository }, worktree } = this.confinement;
    const path = `${allowedHostsFile(home, repository ?? worktree)}.setup`;
    const lines = readRecord(path)?.split("\n").map((line) => line.split(" ")) ?? [];
    const rules = lines.flatMap(([, kind, entry = ""]): Rule[] => {
      const host = parseHost(entry);
      return host ? [{ ...host, reach: kind === "private" ? "private" : "public", packages: true }] : [];
    });
    return { path, digest: lines[0]?.[0], rules };
  }

  /** A repository may be a stranger's, so its files do not open this machine's own ports. */
  async #fromProject(): Promise<Rule[]> {
    const { settings: { repository }, base = "HEAD" } = this.confinement;
    const hosts = repository === null ? [] : await projectSources(repository, base, this.signal).catch(() => []);
    return hosts.map((host) => ({ ...host, reach: "private", packages: true }));
  }

  #ask(manager: Manager, client: string, mirrors: string[]): Promise<string[]> {
    const changed = ifPossible(() => Deno.statSync(manager.program).mtime);
    const question = JSON.stringify([realPath(manager.program), changed, manager.args, mirrors]);
    const likely = isLikely(manager, client, this.confinement);
    return this.#answer(question, likely ? () => askManager(manager, this.confinement, this.signal) : undefined);
  }

  /** Only an index that the run itself has reached is asked. */
  #downloadsOf(url: string): Promise<string[]> {
    const host = hostsInText(url).map(formatHost).find((host) => this.#contacted.has(host));
    const place = {
      env: this.confinement.settings.env,
      upstream: this.#contacted.get(host ?? ""),
      signal: this.signal,
    };
    return this.#answer(url, host === undefined ? undefined : () => downloadUrls(url, place));
  }

  /** The saved answer to `question`. If that is missing or old, the one that `find` gives, which is then saved. */
  #answer(question: string, find: (() => Promise<string[]>) | undefined): Promise<string[]> {
    const known = this.#answers.get(question);
    if (known) return known;
    const path = join(this.confinement.settings.home.cache, "package-sources", sha256(question));
    const saved = readRecord(path)?.split("\n").filter(Boolean) ?? [];
    const age = Date.now() - Number(ifPossible(() => Deno.statSync(path).mtime) ?? 0);
    if (find === undefined || age < (saved.length > 0 ? KEPT_MS.answer : KEPT_MS.nothing)) {
      return Promise.resolve(saved);
    }
    const found = find().then((urls) => {
      replaceFile(path, urls.join("\n"));
      return urls;
    }).catch(() => saved);
    this.#answers.set(question, found);
    return found;
  }
}
