import type { Profile } from "../../config/sections/agents.ts";
import type { Environment } from "../../system/environment.ts";
import type { Turn } from "../agent.ts";
import type { Login } from "./login.ts";
import type { Transcript } from "./transcript.ts";

/** The name under which a vendor's program knows the run's gateway. */
export const GATEWAY_NAME = "friday";

/** The name may come from another model. Joined to its flag, it cannot be taken for a flag itself. */
export function modelFlag({ model }: Turn): string[] {
  return model === null ? [] : [`--model=${model}`];
}

/**
 * What is particular to one vendor's program. It never runs on the user's own settings folder: each worktree has a
 * private one, written afresh for every turn.
 */
export interface Vendor {
  description: string;
  program: string;
  /** Its npm package. */
  package: string;
  /** How to give it a key or a login, as a sentence. */
  signIn: string;
  /** The name of its settings folder. */
  folder: string;
  /** The part of that folder that holds conversations, which alone is kept from turn to turn. */
  conversations: string[];
  /** Matches the name of the file that holds the conversation `id`. */
  conversationFile(id: string): RegExp;
  /** The instruction file that it reads by itself, from its folder and, if `readsRepository`, from the repository. */
  instructions: { file: string; readsRepository: boolean };
  /** Matches each `@` in a prompt that it would take for the start of a file to attach. */
  mention: RegExp | null;
  /** Reads the user's set-up. `env` includes the profile's. Throws a `FridayError` if it cannot work. */
  account(env: Environment, profile: Profile): Account;
  reader(transcript: Transcript): Reader;
}

/** What carries over from the user's own set-up of the program. */
export interface Account {
  /** The user's own settings folder, if this agent shares it. */
  folder: string | null;
  /** Its keys, endpoints and options. Undefined keeps a variable away even from an unconfined run. */
  variables: Environment;
  logins: Login[];
  invoke(setting: TurnSetting): Invocation | Promise<Invocation>;
}

export interface TurnSetting {
  turn: Turn;
  /** The private settings folder. */
  folder: string;
  /** The conversation to resume. */
  resume: string | null;
  gateway: { url: string; headers: Record<string, string>; timeoutMs: number };
  instructions: string;
}

export interface Invocation {
  args: string[];
  /** What must follow the profile's own arguments. */
  lastArgs?: string[];
  env: Environment;
  /** For the private folder, by name. Anything but text is saved as JSON. */
  files: Record<string, unknown>;
  /** The hosts of its models and its login. The URLs in its variables and arguments are added to them. */
  hosts: string[];
  /** Further URLs of its models, from the user's settings. */
  endpoints?: string[];
  /** Paths in the worktree that it must not see. */
  hidden?: string[];
  /** Variables to set empty, unless they have a value. */
  blank?: string[];
}

/** Translates one turn's output. */
export interface Reader {
  /** Takes each JSON line of standard output. */
  event(event: unknown): void;
  stderr?(line: string): void;
  /** Takes each JSON line added to the conversation's file, for programs whose stream gives usage only at its end. */
  record?(record: unknown): void;
}
