import { useLayoutEffect, useState } from "preact/hooks";
import { FridayError, messageOf } from "../../model/errors.ts";
import type { Api } from "../../operations/catalog.ts";
import type { Change } from "../../store/changes.ts";
import { onChange } from "./changes.ts";
import { call, type Input, type Output } from "./client.ts";
import { inTurn } from "./in_turn.ts";

/** `data` is the last answer, which stays while the next one loads or fails, unless its subject is gone. */
export interface Query<T> {
  data?: T;
  error?: string;
}

interface Options {
  /** Which changes make the answer stale. Default: all. */
  when?: (change: Change) => boolean;
  /** For what changes without notice, such as a worktree. */
  everyMs?: number;
}

function failure(error: unknown): Query<never> {
  const gone = error instanceof FridayError && error.code === "not_found";
  return { error: messageOf(error), ...gone && { data: undefined } };
}

/** Keeps the answer of `load` fresh. `key` must hold all that `load` and `when` depend on. */
export function useLoaded<T>(key: unknown, load: () => Promise<T>, { when, everyMs }: Options = {}): Query<T> {
  const [query, setQuery] = useState<Query<T>>({});
  useLayoutEffect(() => {
    let current = true;
    const reload = inTurn(async () => {
      if (!current) return;
      const next = await load().then((data) => ({ data, error: undefined }), failure);
      if (current) setQuery((last) => ({ ...last, ...next }));
    });
    const stop = onChange((changes) => void ((!changes || !when || changes.some(when)) && reload()));
    const timer = everyMs === undefined ? undefined : setInterval(() => document.hidden || reload(), everyMs);
    void reload();
    return () => {
      current = false;
      stop();
      clearInterval(timer);
    };
  }, [JSON.stringify(key), everyMs]);
  return query;
}

export function useQuery<Name extends keyof Api>(
  name: Name,
  input: Input<Name>,
  options?: Options,
): Query<Output<Name>> {
  return useLoaded([name, input], () => call(name, input), options);
}

export const ofProject = (name: string): Options => ({ when: (change) => change.project === name });
export const ofTask = (id: number): Options => ({ when: (change) => change.task_id === id });
export const APART_FROM_TASKS: Options = { when: () => false };
