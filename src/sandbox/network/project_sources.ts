import { type Host, hostsInText } from "../../config/hosts.ts";
import { runGit } from "../../git/run.ts";

/**
 * Files of a project, each with the parts of it that say where packages come from. Their other URLs are not sources:
 * a lock file also holds the funding page of every package's author.
 */
const SOURCES: [files: string, parts: RegExp][] = [
  ["package-lock.json npm-shrinkwrap.json", /"resolved":\s*"[^"]*/g],
  ["yarn.lock", /^\s*(resolved|resolution:) .*/gm],
  ["pnpm-lock.yaml", /\b(tarball|repo): \S*/g],
  ["bun.lock deno.lock", /"([^"\s]*@)?(git\+)?https?:\/\/[^"]*/g],
  [".npmrc .yarnrc .yarnrc.yml pnpm-workspace.yaml", /^[^#;\n]*registry(Server)?["']?[ \t=:].*/gim],
  // `registry+` names the default registry by an address from which nothing is fetched any more.
  ["Cargo.lock", /^source = "(sparse|git)\+.*/gm],
  [".cargo/config.toml .cargo/config", /^[^#\n]*\b(registry|index)\s*=.*/gm],
  ["uv.lock poetry.lock pdm.lock pylock.toml", /\b(url|registry|git) = "[^"]*/g],
  ["pyproject.toml uv.toml Pipfile", /^\s*(url|(extra-)?index-url)\s*=.*/gm],
  ["Pipfile.lock", /"(url|git|file)":.*/g],
  ["requirements*.txt requirements/*.txt", /^[^#\n]*/gm],
  ["Gemfile.lock", /^\s*remote: .*/gm],
  ["composer.lock", /"url":.*(zip|\.git").*/g],
  ["pom.xml", /<(pluginR|r)epositories>[^]*?<\/\1epositories>/g],
  ["gradle-wrapper.properties maven-wrapper.properties", /^(distribution|wrapper)Url=.*/gm],
];

/** The hosts that the lock files and package settings of `commit` name. The worktree's own are the agent's to edit. */
export async function projectSources(repository: string, commit: string, signal: AbortSignal): Promise<Host[]> {
  const paths = SOURCES.flatMap(([files]) => files.split(" ").map((file) => `:(glob)**/${file}`));
  const { stdout } = await runGit({ cwd: repository, signal, env: { GIT_NO_LAZY_FETCH: "1" } }, [
    ...["grep", "-zIE", "--no-color", "--no-line-number", "--no-column", "-e", "://|epositories>", commit],
    ...["--", ...paths, ":(glob,exclude)**/node_modules/**"],
  ], { allow: "any" });
  const lines = [...stdout.toString().matchAll(/^[^:\n]*:([^\0\n]*)\0(.*)/gm)];
  return [...Map.groupBy(lines, ([, path]) => path)].flatMap(([path, found]) => {
    const isNamed = (file: string): boolean =>
      new RegExp(`(^|/)${file.replaceAll(".", "\\.").replace("*", "[^/]*")}$`).test(path ?? "");
    const parts = SOURCES.find(([files]) => files.split(" ").some(isNamed))?.[1];
    const text = found.map(([, , line]) => line).join("\n").replaceAll("\\:", ":");
    return parts === undefined ? [] : hostsInText(text.match(parts)?.join("\n") ?? "");
  });
}
