import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { type Context, Hono } from "hono";
import type { App } from "../app.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import { decodeText } from "../system/decode.ts";
import { fire } from "../triggers/fire.ts";
import { listTriggers } from "../triggers/list.ts";
import { HttpRefusal } from "../web/errors.ts";
import { limitBody } from "./guards.ts";

const BODY_BYTES = 1024 * 1024;

function digest(text: string): Uint8Array {
  return createHash("sha256").update(text).digest();
}

/** Whether the request carries `secret`, or GitHub's signature of its body with it. */
function isVerified({ req }: Context, body: Uint8Array, secret: string): boolean {
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const bearer = /^Bearer +(.*)$/i.exec(req.header("authorization") ?? "")?.[1] ?? "";
  return timingSafeEqual(digest(req.header("x-hub-signature-256")?.toLowerCase() ?? ""), digest(signature)) ||
    timingSafeEqual(digest(bearer), digest(secret));
}

/** An id too long for a double would be rounded to another id, so it keeps its digits as text. */
function keepDigits(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
}

/** The body as data: JSON, a form's fields, or else its text. */
function readSignal(body: Uint8Array, type = ""): unknown {
  const text = decodeText(body);
  if (text.trim() === "") return {};
  // `curl -d` calls JSON a form. GitHub's form has the JSON in one field.
  const form = /x-www-form-urlencoded/i.test(type) && !/^\s*[{[]/.test(text) ? new URLSearchParams(text) : undefined;
  try {
    return JSON.parse(form?.get("payload") ?? text, keepDigits);
  } catch (cause) {
    if (!/json/i.test(type)) return form ? Object.fromEntries(form) : { text };
    throw new FridayError("invalid", `The body is not valid JSON: ${messageOf(cause)}. Nothing was started.`, {
      cause,
    });
  }
}

/** `POST /:trigger`. Each webhook has its own secret, in place of the server's token. */
export function hookRoutes(app: App): Hono {
  return new Hono().post("/:trigger", limitBody(BODY_BYTES), async (context) => {
    const { req } = context;
    const name = req.param("trigger");
    const body = new Uint8Array(await req.arrayBuffer());
    const trigger = listTriggers(app, app.log.debug).find((it) => {
      return it.name === name && it.webhook !== undefined && isVerified(context, body, it.webhook.secret);
    });
    if (trigger === undefined) {
      const remedy = "Check the name, and send its secret as Authorization: Bearer or sign with X-Hub-Signature-256.";
      throw new HttpRefusal(401, "denied", `No webhook has that name and secret. ${remedy}`);
    }
    // GitHub sends this when the webhook is added.
    if (req.header("x-github-event") === "ping") return context.json({ status: "ready" });

    const delivery = req.header("x-github-delivery") || req.header("idempotency-key") || crypto.randomUUID();
    const key = createHash("sha256").update(delivery).digest("hex");
    const firing = await fire(app, trigger, { key, signal: readSignal(body, req.header("content-type")) });
    if (firing.status !== "limited") return context.json(firing, firing.status === "started" ? 202 : 200);
    const message = `${name} has reached its maxPerHour. Try again in ${firing.retry_seconds} s.`;
    return context.json({ error: { code: "denied", message } }, 429, { "retry-after": String(firing.retry_seconds) });
  });
}
