import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { FridayError } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { HttpRefusal } from "../web/errors.ts";

export const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];

/**
 * Keeps out web pages: one that has pointed its own name at this machine sends that name as Host, and any other
 * sends its Origin. The port in Host is free, so that a forwarded port works.
 */
export function sameSiteOnly(names: string[]): MiddlewareHandler {
  return (c, next) => {
    const url = URL.parse(c.req.url);
    if (!url || !names.includes(url.hostname)) {
      throw new FridayError(
        "denied",
        `The host ${c.req.header("Host")} is not allowed. Use 127.0.0.1, or serve with --allow-host.`,
      );
    }
    const origin = c.req.header("Origin");
    if (origin !== undefined && URL.parse(origin)?.host !== url.host) {
      throw new FridayError("denied", `Pages at ${origin} may not call this server. Call it from a program instead.`);
    }
    return next();
  };
}

export function limitBody(maxSize: number = LIMITS.requestBytes): MiddlewareHandler {
  return bodyLimit({
    maxSize,
    onError() {
      throw new HttpRefusal(
        413,
        "invalid",
        `The request is over the limit of ${maxSize} bytes. Send less in one call.`,
      );
    },
  });
}

export function protectPages(): MiddlewareHandler {
  const [self, none] = [["'self'"], ["'none'"]];
  return secureHeaders({
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
    contentSecurityPolicy: {
      defaultSrc: none,
      scriptSrc: self,
      styleSrc: self,
      connectSrc: self,
      fontSrc: [...self, "data:"],
      imgSrc: [...self, "data:"],
      workerSrc: none,
      baseUri: none,
      formAction: none,
      frameAncestors: none,
    },
  });
}
