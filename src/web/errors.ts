import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type ErrorCode, FridayError } from "../model/errors.ts";
import type { Masker } from "../system/secrets.ts";

const STATUSES: Record<ErrorCode, ContentfulStatusCode> = {
  invalid: 400,
  denied: 403,
  not_found: 404,
  conflict: 409,
  unavailable: 503,
};

/** A refusal for which HTTP has a more exact status than that of its code. */
export class HttpRefusal extends FridayError {
  constructor(readonly status: ContentfulStatusCode, code: ErrorCode, message: string) {
    super(code, message);
  }
}

export function errorResponse(error: Error, masker: Masker): Response {
  const code = error instanceof FridayError ? error.code : "unavailable";
  const status = error instanceof HttpRefusal ? error.status : STATUSES[code];
  const headers: HeadersInit = status === 401 ? { "WWW-Authenticate": 'Bearer realm="friday-dev"' } : {};
  const remedies = error instanceof FridayError && error.remedies.length > 0 ? error.remedies : undefined;
  return Response.json({ error: masker.value({ code, message: error.message, remedies }) }, { status, headers });
}
