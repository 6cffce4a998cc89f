// @ts-types="@modelcontextprotocol/sdk/types"
import { ClientCapabilitiesSchema } from "@modelcontextprotocol/sdk/types.js";
import { join } from "node:path";
import * as z from "zod";
import type { App } from "../../app.ts";
import { messageOf } from "../../model/errors.ts";
import { makeFolder, replaceFile, unlessMissing } from "../../system/files.ts";
import type { SessionMemory } from "../session.ts";

/** Most clients leave without a word, so only the sessions used last are kept. */
const KEPT = 1_000;
const SAVES_BETWEEN_PRUNES = 100;
const Memory = z.object({ capabilities: ClientCapabilitiesSchema, subscriptions: z.array(z.string()) });

/** MCP sessions on disk, so that a client carries on after the server restarts or has let go of an idle session. */
export class SavedSessions {
  readonly #folder: string;
  #saves = 0;

  constructor(readonly app: App) {
    this.#folder = join(app.home.cache, "sessions");
  }

  load(id: string): SessionMemory | undefined {
    if (!z.uuid().safeParse(id).success) return undefined;
    const file = join(this.#folder, id);
    try {
      Deno.utimeSync(file, new Date(), new Date());
      return Memory.parse(JSON.parse(Deno.readTextFileSync(file)));
    } catch {
      return undefined; // The client is told to start a new session.
    }
  }

  save(id: string, memory: SessionMemory): void {
    try {
      if (this.#saves++ % SAVES_BETWEEN_PRUNES === 0) this.#prune();
      replaceFile(join(this.#folder, id), JSON.stringify(memory));
    } catch (error) {
      this.app.log.warn(`An MCP session will not outlast a restart: ${messageOf(error)}`);
    }
  }

  remove(id: string): void {
    unlessMissing(() => Deno.removeSync(join(this.#folder, id)));
  }

  #prune(): void {
    const usedAt = (id: string): number =>
      Number(unlessMissing(() => Deno.statSync(join(this.#folder, id)).mtime) ?? 0);
    const sessions = [...Deno.readDirSync(makeFolder(this.#folder))].map(({ name: id }) => ({ id, used: usedAt(id) }));
    for (const { id } of sessions.sort((a, b) => b.used - a.used).slice(KEPT)) this.remove(id);
  }
}
