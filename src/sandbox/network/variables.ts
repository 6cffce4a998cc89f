/** The proxy's port in a run's own network. It is below the range from which the system picks free ports. */
export const PROXY_PORT = 29170;

const DIRECT = "localhost,.localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1";

/** `env` with the run's proxy in the place of any other, in each of the ways that programs look for one. */
export function withProxy(env: Record<string, string>, port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const own = Object.entries(env).filter(([name]) => !/^(npm_config_)?(https?_|all_|no_?)?proxy$/i.test(name));
  const java = [
    ...["http", "https"].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${port}`]),
    "-Daether.connector.http.useSystemProperties=true", // Maven 3.9
  ];
  return {
    NODE_NO_WARNINGS: "1", // Else every start of Node 22 says on stderr that its use of a proxy is experimental.
    ...Object.fromEntries(own),
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: DIRECT, http_proxy: url, https_proxy: url, no_proxy: DIRECT },
    ...{ YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url, NODE_USE_ENV_PROXY: "1" },
    JAVA_TOOL_OPTIONS: [env.JAVA_TOOL_OPTIONS ?? [], java].flat().join(" "),
  };
}
