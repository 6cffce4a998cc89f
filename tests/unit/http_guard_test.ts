import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { isAllowedHost, isPublicAddress } from "../../src/system/addresses.ts";
import { guardedFetch } from "../../src/toolbox/http.ts";
import { localServer, plainSettings } from "../support/tool_fixtures.ts";

const fetchWith = (allowHosts: string[], request: object, more: object = {}) =>
  guardedFetch(request, {
    settings: plainSettings({ http: { allowHosts } }),
    signal: new AbortController().signal,
    ...more,
  });
const redirect = (location: string, status = 302) => new Response(null, { status, headers: { location } });

Deno.test("only addresses on the public internet count as public", () => {
  const inner = `0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255 192.168.0.1 198.18.0.1
    224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1 64:ff9b::a00:1
    2002:a00:1:: 2001::1`;
  for (const address of inner.split(/\s+/)) assert.equal(isPublicAddress(address), false, address);
  for (const address of ["11.0.0.1", "172.32.0.1", "2600::1", "64:ff9b::b00:1"]) {
    assert.ok(isPublicAddress(address), address);
  }
});

Deno.test("an IPv4 address keeps its class when it is wrapped in IPv6", async () => {
  const same = (address: string) =>
    ["::ffff:", "64:ff9b::"].every((prefix) => isPublicAddress(prefix + address) === isPublicAddress(address));
  await fc.assert(fc.property(fc.ipV4(), same), { seed: 1, numRuns: 500 });
});

Deno.test("an allowed host matches by its whole name, and by port if it gives one", () => {
  const allows = (entry: string, url: string) => isAllowedHost(new URL(url), [entry]);
  assert.ok(allows("Wiki.Corp", "https://wiki.corp:8443/x"));
  assert.ok(allows("http://localhost:3000/", "http://localhost:3000"));
  assert.ok(allows("::1", "http://[::1]:5/") && allows("wiki:443", "https://wiki") && allows("wiki:80", "http://wiki"));
  assert.ok(!allows("wiki.corp", "http://wiki.corp.example") && !allows("wiki.corp", "http://wiki.corp@other"));
  assert.ok(!allows("localhost:3000", "http://localhost:3001") && !allows("wiki:80", "https://wiki"));
});

Deno.test("loopback is refused in every spelling, with the setting that allows it", async () => {
  await using server = localServer(() => new Response("inner"));
  for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
    await assert.rejects(fetchWith([], { url: `http://${host}:${server.port}` }), /loopback.*http\.allowHosts/);
  }
  await assert.rejects(fetchWith([], { url: "data:text/plain,hi" }), /not http: or https:/);
  assert.equal(server.requests.length, 0);
});

Deno.test("an allowed host gets the method, headers and body, and any status is an answer", async () => {
  const headers = { "content-type": "text/plain; charset=windows-1252", "x-id": "7" };
  await using server = localServer(() => new Response(new Uint8Array([0x63, 0xe9]), { status: 418, headers }));
  const answer = await fetchWith([server.host], { url: server.url, method: "put", headers: { A: "b" }, body: "é" });
  assert.deepEqual([answer.status, answer.headers["x-id"], answer.body], [418, "7", "cé"]);
  const [{ method, headers: sent, body }] = server.requests;
  assert.deepEqual([method, sent.get("a"), body], ["PUT", "b", "é"]);
});

Deno.test("the connection goes to the address that was checked, with no second look-up", async () => {
  await using server = localServer(() => new Response("pinned"));
  let lookups = 0;
  const resolve = () => (lookups++, Promise.resolve([{ address: "127.0.0.1", family: 4 }]));
  const url = `http://pinned.invalid:${server.port}/`;
  await assert.rejects(fetchWith([], { url }, { resolve }), /loopback/);
  assert.equal((await fetchWith(["pinned.invalid"], { url }, { resolve })).body, "pinned");
  assert.deepEqual([lookups, server.requests.map(({ url }) => url)], [2, [url]]);
});

Deno.test("each redirect is checked, and takes no credential to another origin", async () => {
  await using target = localServer(() => new Response("there"));
  await using first = localServer(({ url }) => redirect(url.endsWith("/loop") ? "/loop" : target.url, 303));
  const request = { url: first.url, method: "POST", body: "x", headers: { "X-Api-Key": "secret", Accept: "a/b" } };
  await assert.rejects(fetchWith([first.host], request), /loopback/);
  assert.equal(target.requests.length, 0);
  assert.equal((await fetchWith([first.host, target.host], request)).body, "there");
  const [{ method, headers, body }] = target.requests;
  assert.deepEqual([method, body, headers.get("x-api-key"), headers.get("accept")], ["GET", "", null, "a/b"]);
  await assert.rejects(fetchWith([first.host], { url: `${first.url}/loop` }), /redirects more than 10 times/);
});

Deno.test("a response is bounded in size, also once unpacked, and in time", async () => {
  const packed = (size: number) =>
    new Response(gzipSync("a".repeat(size)), { headers: { "content-encoding": "gzip" } });
  const routes: Record<string, () => Response> = {
    endless: () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) })),
    stalled: () => new Response(new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1)) })),
    bomb: () => packed(6_000_000),
    small: () => packed(3),
  };
  await using server = localServer(({ url }) => routes[new URL(url).pathname.slice(1)]());
  const get = (path: string, timeout_ms?: number) =>
    fetchWith([server.host], { url: `${server.url}/${path}`, timeout_ms });
  assert.equal((await get("small")).body, "aaa");
  assert.equal((await fetchWith([server.host], { url: `${server.url}/small`, method: "HEAD" })).body, "");
  await assert.rejects(get("endless"), /larger than 5 MB/);
  await assert.rejects(get("bomb"), /larger than 5 MB/);
  await assert.rejects(get("stalled", 100), /timed out after 100 ms/);
});
