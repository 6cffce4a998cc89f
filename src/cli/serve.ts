import { requireOffered } from "../mcp/offer.ts";
import { readOffer } from "../mcp/read_offer.ts";
import { serveStdio } from "../mcp/stdio.ts";
import { openHome } from "../system/home.ts";
import { OutputClosed, write } from "./output.ts";

/** Answers are written from many places, and none of them has anything left to do once the client has gone. */
function print(text: string): void {
  try {
    write(text);
  } catch (error) {
    if (error instanceof OutputClosed) Deno.exit(0);
    throw error;
  }
}

/** `--mcp`. Editors wait for it at every start, so the forms that they use load no argument parser. */
export async function mcpCommand(args: string[]): Promise<number> {
  const env = Deno.env.toObject();
  const home = openHome(env);
  const offer = await readOffer(home, env);
  const isPlain = args.length === 0 ? offer.transport === "stdio" : args.join(" ") === "--transport stdio";
  const http = isPlain ? null : (await import("./server_flags.ts")).parseMcpFlags(args, offer.transport);
  requireOffered(offer, home.config);
  if (http) return await (await import("./http_server.ts")).serveHttp(http);
  await serveStdio(offer, { home, env, print });
  return 0;
}
