const SOURCE = new URL("../", import.meta.url);

function withImports(entry: URL): Record<string, string> {
  const files = new Map([[entry.href, ""]]);
  for (const url of files.keys()) {
    const text = Deno.readTextFileSync(new URL(url));
    files.set(url, text);
    for (const [, relative = ""] of text.matchAll(/ from "(\.[^"]+)"/g)) {
      const { href } = new URL(relative, url);
      if (!files.has(href)) files.set(href, "");
    }
  }
  return Object.fromEntries([...files].map(([url, text]) => [url.slice(SOURCE.href.length), text]));
}

/** The source of `friday-dev/sdk`, for editors: each file's text by its path. The entry is `sdk/mod.ts`. */
export const TYPESCRIPT_FILES: Record<string, string> = withImports(new URL("mod.ts", import.meta.url));
