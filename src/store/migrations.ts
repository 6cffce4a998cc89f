import first from "./migrations/1.sql" with { type: "text" };
import second from "./migrations/2.sql" with { type: "text" };

/** Entry n takes a store from format n to format n + 1. A released entry never changes, and a test holds it to that. */
export const MIGRATIONS: readonly string[] = [first, second];
