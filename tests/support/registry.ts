import { createHash } from "node:crypto";
import { join } from "node:path";
import { ROOT, run } from "../../scripts/shell.ts";
import { startDecoy } from "./decoy_network.ts";
import { PYTHON, toolPath } from "./tools.ts";

/**
 * A registry for npm, Python, Cargo, Go and Maven, over TLS, with version 1.0.0 of each of `names`. It goes by the end
 * of a path, so it can stand for any host. `folder` gets its packages and `ca.pem`.
 */
export async function makeRegistry(folder: string, { names = ["dep"], bytes = 100 } = {}) {
  Deno.mkdirSync(folder, { recursive: true });
  await run(PYTHON, [join(ROOT, "tests/fixtures/make_packages.py"), folder, String(bytes), ...names]);
  const openssl = await toolPath("openssl");
  const certify = (name: string, more: string[]) =>
    run(openssl, [
      ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", `/CN=${name}`],
      ...["-keyout", `${name}.key`, "-out", `${name}.pem`, ...more],
    ], { cwd: folder });
  await certify("ca", ["-addext", "keyUsage=keyCertSign"]);
  const read = (name: string) => Deno.readFileSync(join(folder, name));
  const digest = (kind: string, name: string) => createHash(kind).update(read(name)).digest("hex");

  /** `files` is the origin from which Python's and Cargo's packages are fetched. */
  function answer(url: URL, files: string): Response {
    const routes: [RegExp, (name: string) => BodyInit | Response][] = [
      [/\/config\.json$/, () => Response.json({ dl: `${files}/crates` })],
      [
        /\/3\/.\/(\w+)$/,
        (name) =>
          JSON.stringify({ name, vers: "1.0.0", deps: [], features: {}, cksum: digest("sha256", `${name}.crate`) }),
      ],
      [/\/crates\/(\w+)\/1\.0\.0\/download$/, (name) => read(`${name}.crate`)],
      [/\/simple\/(\w+)\/$/, (name) => {
        const file = `${name}-1.0.0-py3-none-any.whl`;
        return new Response(`<a href="${files}/wheels/${file}">${file}</a>`, {
          headers: { "content-type": "text/html" },
        });
      }],
      [/\/wheels\/(\w+)-.*\.whl$/, (name) => read(`${name}.whl`)],
      [/\/example\.test\/\w+\/@v\/list$/, () => "v1.0.0\n"],
      [/\/example\.test\/\w+\/@v\/v1\.0\.0\.info$/, () => Response.json({ Version: "v1.0.0" })],
      [/\/(example\.test\/\w+)\/@v\/v1\.0\.0\.mod$/, (module) => `module ${module}\n`],
      [/\/(\w+)\/@v\/v1\.0\.0\.zip$/, (name) => read(`${name}.zip`)],
      [/\/test\/(\w+)\/1\.0\.0\/[^/]*\.pom$/, (name) => pom(name)],
      [/\.jar$/, () => read(`${names[0]}.jar`)],
      [/\/(\w+)-1\.0\.0\.tgz$/, (name) => read(`${name}.tgz`)],
      [/\/(\w+)$/, (name) => {
        const dist = { tarball: `${url.href}/-/${name}-1.0.0.tgz`, shasum: digest("sha1", `${name}.tgz`) };
        const versions = { "1.0.0": { name, version: "1.0.0", dist } };
        return Response.json({
          name,
          "dist-tags": { latest: "1.0.0" },
          versions,
          time: { "1.0.0": "2020-01-01T00:00:00Z" },
        });
      }],
    ];
    for (const [pattern, reply] of routes) {
      const [found, name = ""] = pattern.exec(url.pathname) ?? [];
      if (found === undefined || (/^\/\w+$/.test(found) && !names.includes(name))) continue;
      const body = reply(name);
      return body instanceof Response ? body : new Response(body);
    }
    return new Response(null, { status: 404 });
  }

  /** Serves as the host `name`, at `address`. */
  async function serve(name: string, address: string, files = "") {
    const extensions = [`subjectAltName=DNS:${name}`, "basicConstraints=CA:FALSE"].flatMap((text) => ["-addext", text]);
    await certify(name, ["-CA", "ca.pem", "-CAkey", "ca.key", ...extensions]);
    const [cert, key] = ["pem", "key"].map((ending) => Deno.readTextFileSync(join(folder, `${name}.${ending}`)));
    const decoy = startDecoy(address, (request) => answer(new URL(request.url), files), { cert, key });
    return { ...decoy, origin: `https://${name}:${decoy.port}` };
  }
  return { serve, certificate: join(folder, "ca.pem") };
}

export function pom(name: string, more = ""): string {
  const id = `<groupId>test</groupId><artifactId>${name}</artifactId><version>1.0.0</version>`;
  return `<project><modelVersion>4.0.0</modelVersion>${id}${more}</project>`;
}
