import type { RunEvent } from "../model/event.ts";
import { LIMITS } from "../model/limits.ts";
import { clip } from "../model/text.ts";
import type { Masker } from "../system/secrets.ts";

/** Where a run's events go. */
export interface Sink {
  masker: Masker;
  /** Takes events that are already masked and bounded. */
  onEvent(event: RunEvent): void;
}

/** Masks and bounds an event, and passes it on. Masking comes first, so that no cut splits a secret. */
export function emit({ masker, onEvent }: Sink, event: RunEvent): void {
  const safe = { ...event, text: clip(masker.text(event.text), LIMITS.event) };
  if (event.name !== undefined) safe.name = masker.text(event.name).slice(0, 200);
  if (event.call_id !== undefined) safe.call_id = masker.text(event.call_id).slice(0, 200);
  onEvent(safe);
}

export function announce(sink: Sink, ...texts: string[]): void {
  for (const text of texts) emit(sink, { type: "status", text });
}
