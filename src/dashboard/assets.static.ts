import { Buffer } from "node:buffer";
import { fileURLToPath } from "node:url";

const STYLES = ["theme", "base", "controls", "shell", "text", "board", "task", "log", "review", "reports"];

const locate = (path: string): string => fileURLToPath(import.meta.resolve(path));
const read = (path: string): string => Deno.readTextFileSync(locate(path));

async function script(): Promise<string> {
  const args = ["bundle", "--quiet", "--platform=browser", "--minify", locate("./main.tsx")];
  const { success, stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  if (!success) throw new Error("Cannot bundle the dashboard. The cause is printed above.");
  return new TextDecoder().decode(stdout);
}

/** The typeface, with the licence that must go wherever it goes. */
function typeface(): string {
  const file = Deno.readFileSync(locate("@fontsource-variable/inter/files/inter-latin-wght-normal.woff2"));
  const source = `url(data:font/woff2;base64,${Buffer.from(file).toString("base64")})`;
  const licence = read("@fontsource-variable/inter/LICENSE");
  return `/*\n${licence}*/\n@font-face { font-family: Inter; font-weight: 100 900; src: ${source}; }`;
}

/** The dashboard's files, by the path that each is served at. */
export const ASSETS: Record<string, { type: string; body: string }> = {
  "/": { type: "text/html; charset=utf-8", body: read("./index.html") },
  "/assets/icon.svg": { type: "image/svg+xml", body: read("./icon.svg") },
  "/assets/app.js": { type: "text/javascript; charset=utf-8", body: await script() },
  "/assets/app.css": {
    type: "text/css; charset=utf-8",
    body: [typeface(), ...STYLES.map((name) => read(`./styles/${name}.css`))].join("\n"),
  },
};
