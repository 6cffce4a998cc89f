import type { Environment } from "../../system/environment.ts";
import { textOf } from "../../system/paths.ts";
import { CERTIFICATE_VARIABLES } from "../variables.ts";

const SYSTEM_CERTIFICATES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
const ANSWER_MS = 5_000;

/**
 * Python's and Cargo's indexes keep their files on other hosts, which no setting names. This asks the index at `url`
 * for them: Cargo's has a `config.json`, and Python's has a page of links for pip itself.
 */
export async function downloadUrls(
  url: string,
  { env, upstream, signal }: { env: Environment; upstream: string | undefined; signal: AbortSignal },
): Promise<string[]> {
  const caCerts = [...CERTIFICATE_VARIABLES.flatMap((name) => env[name] ?? []), ...SYSTEM_CERTIFICATES]
    .flatMap((path) => textOf(path) ?? []);
  using client = Deno.createHttpClient({ caCerts, proxy: upstream === undefined ? undefined : { url: upstream } });
  const find = async (page: string, links: RegExp): Promise<string[]> => {
    const response = await fetch(`${url.replace(/\/$/, "")}/${page}`, {
      client,
      redirect: "manual",
      headers: { accept: "text/html, */*;q=0.1" },
      signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]),
    });
    const text = await response.text();
    if (response.status >= 500) throw new Error(`${url} answered ${response.status}.`);
    return response.ok ? text.match(links) ?? [] : [];
  };
  const found = await Promise.all([
    find("config.json", /(?<="dl"\s*:\s*")https?:\/\/[^/"]+/g),
    find("pip/", /(?<=href=["'])https?:\/\/[^/"']+(?=\/[^"']*\.(whl|tar\.gz)[#"'])/g),
  ]);
  return [...new Set(found.flat())];
}
