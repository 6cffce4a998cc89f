import type { Environment } from "./environment.ts";

const MASK = "[secret]";
const SHORTEST = 8;
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?|AUTHORIZATION|(^|_)PAT|DSN)(_\w{1,12})?$/i;
const URL_PASSWORD = /^[a-z][\w+.-]*:\/\/[^/@:]*:([^/@]+)@/i;
/** A path or one plain word: masking it would garble ordinary text. */
const ORDINARY = /^([/~].*\/.*|[a-z]{1,15})$/i;

/** The values in `variables` that look secret, by their name or as a URL with a password. */
export function findSecrets(variables: Environment): string[] {
  return Object.entries(variables).flatMap(([name, value = ""]) => {
    const password = URL_PASSWORD.exec(value)?.[1];
    const found = password ? [value, password] : SECRET_NAME.test(name) ? [value.replace(/^Bearer /i, "")] : [];
    return found.filter((secret) => !ORDINARY.test(secret));
  });
}

/** Replaces known secrets in text. Give it whole lines: it does not see a secret that spans two calls. */
export class Masker {
  #forms: string[] = [];

  constructor(secrets: Iterable<string> = []) {
    this.add(secrets);
  }

  add(secrets: Iterable<string>): void {
    const forms = [...secrets].map((secret) => secret.toWellFormed()).flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret),
      ...secret.split(/\r?\n/),
    ]);
    this.#forms = [...new Set([...this.#forms, ...forms])]
      .filter((form) => form.length >= SHORTEST)
      .sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    for (const form of this.#forms) if (text.includes(form)) text = text.replaceAll(form, MASK);
    return text;
  }

  /** `value` with every string in it masked. */
  value<T>(value: T): T {
    if (this.#forms.length === 0) return value;
    if (typeof value === "string") return this.text(value) as T;
    if (Array.isArray(value)) return value.map((item) => this.value(item)) as T;
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.value(item)])) as T;
  }
}
