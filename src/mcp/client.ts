import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  type ClientCapabilities,
  ElicitResultSchema,
  type Notification,
  type Request,
} from "@modelcontextprotocol/sdk/types.js";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { messageOf } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import type { Context } from "../operations/operation.ts";
import type { App } from "../app.ts";

/** The way back to the client while one of its requests is open. */
export type Exchange = RequestHandlerExtra<Request, Notification>;

const ROOTS_TIMEOUT_MS = 5_000;
/** The SDK's own schema would refuse the whole list for one root that is not a file URL. */
const Roots = z.object({ roots: z.array(z.object({ uri: z.string() })) });

function folderOf(uri: string): string[] {
  try {
    return [isAbsolute(uri) ? uri : fileURLToPath(uri)];
  } catch {
    return []; // It is not on this machine.
  }
}

/** What the server knows about one client, and can ask of it. */
export class Client {
  #folders: string[] = [];
  #foldersAreCurrent = false;

  constructor(readonly app: App, readonly cwd: string, readonly capabilities: () => ClientCapabilities) {}

  rootsChanged(): void {
    this.#foldersAreCurrent = false;
  }

  /** For work between requests, when the client cannot be asked anything. */
  background(): Context {
    return { app: this.app, cwd: this.cwd, answerLimit: LIMITS.answer, roots: () => Promise.resolve(this.#folders) };
  }

  context(exchange: Exchange): Context {
    const context: Context = { ...this.background(), signal: exchange.signal, roots: () => this.#roots(exchange) };
    const { elicitation } = this.capabilities();
    if (elicitation && (elicitation.form || !elicitation.url)) {
      context.confirm = (question) => this.#confirm(question, exchange);
    }
    const progressToken = exchange._meta?.progressToken;
    if (progressToken === undefined) return context;
    let progress = 0;
    context.progress = (text) => {
      const params = { progressToken, progress: ++progress, message: this.app.masker.text(text) };
      exchange.sendNotification({ method: "notifications/progress", params })
        .catch((error: unknown) => this.app.log.debug(`Cannot send progress: ${messageOf(error)}`));
    };
    return context;
  }

  async #roots({ sendRequest, signal }: Exchange): Promise<string[]> {
    const declared = this.capabilities().roots;
    if (!declared || this.#foldersAreCurrent) return this.#folders;
    try {
      const { roots } = await sendRequest({ method: "roots/list" }, Roots, { timeout: ROOTS_TIMEOUT_MS });
      this.#folders = roots.flatMap(({ uri }) => folderOf(uri));
      this.#foldersAreCurrent = declared.listChanged === true;
    } catch (error) {
      signal.throwIfAborted();
      this.app.log.warn(`The client did not list its roots, so the working folder counts: ${messageOf(error)}`);
      this.#foldersAreCurrent = true;
    }
    return this.#folders;
  }

  /** Some clients accept a form with no fields unasked, so consent is a box that the person has to tick. */
  async #confirm(question: string, { sendRequest, signal }: Exchange): Promise<boolean> {
    const properties = { allow: { type: "boolean", title: "Allow", default: false } };
    const requestedSchema = { type: "object", properties, required: ["allow"] };
    const request = {
      method: "elicitation/create",
      params: { message: this.app.masker.text(question), requestedSchema },
    };
    try {
      const { action, content } = await sendRequest(request, ElicitResultSchema, {
        signal,
        timeout: LIMITS.waitSeconds * 1000,
      });
      return action === "accept" && content?.allow === true;
    } catch (error) {
      this.app.log.warn(`The client gave no answer to a question, which counts as no: ${messageOf(error)}`);
      return false;
    }
  }
}
