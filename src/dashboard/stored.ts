import { type Signal, signal } from "@preact/signals";

/** A value that outlives a reload and is the same in every tab. */
export interface Stored<T> {
  readonly value: T;
  set(value: T): void;
}

const texts = new Map<string, Signal<string | null>>();

/** Reading `value` in a component or an effect subscribes to it. */
export function stored<T>(key: string, initial: T): Stored<T> {
  const text = texts.get(key) ?? signal(localStorage.getItem(key));
  texts.set(key, text);
  return {
    get value(): T {
      return text.value === null ? initial : JSON.parse(text.value);
    },
    set(value) {
      const json = text.value = JSON.stringify(value);
      try {
        if (json === JSON.stringify(initial)) localStorage.removeItem(key);
        else localStorage.setItem(key, json);
      } catch {
        // The browser's storage is full. The value lasts as long as the page.
      }
    },
  };
}

export function followStorage(): void {
  addEventListener("storage", ({ key, newValue }) => {
    const text = texts.get(key ?? "");
    if (text) text.value = newValue;
  });
}
