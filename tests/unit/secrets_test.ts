import assert from "node:assert/strict";
import { ConfigSchema } from "../../src/config/schema.ts";
import { configSecrets } from "../../src/config/secrets.ts";
import { findSecrets, Masker } from "../../src/system/secrets.ts";

Deno.test("inherited names, numbers and identifiers are not taken for secrets", () => {
  const env = {
    SONAR_PROJECT_KEY: "acme-web",
    OTHER_PROJECT_KEY: "acme_AYx3k2j4h5g6f7d8s9",
    CACHE_KEY_PREFIX: "user_sessions",
    CACHE_KEY: "3f786850e387550fdab836ed7e6dc881de23001b",
    SORT_KEY: "created_at_descending",
    DB_PASSWORD: "12345678",
    POSTGRES_PASSWORD: "acme-web",
    TOKEN_ENDPOINT: "https://example.com/oauth2/token",
    PROXY_BYPASS: "intranet.example.com",
    MAX_TOKEN: "10000000",
  };
  assert.deepEqual(findSecrets(env), []);
  assert.deepEqual(findSecrets({ URL: "redis://:12345678@db" }), ["redis://:12345678@db"]);
});

Deno.test("inherited credentials are found by a clear name, or by a hinting name and a generated value", () => {
  const env = {
    ANTHROPIC_API_KEY: "sk-ant-1",
    GITHUB_TOKEN_2: "ghp_abc123",
    PGPASSWORD: "hunter2hunter2",
    SMTP_PASS: "xKqPzLmWvBnR",
    DB_PASSWORD_PROD: "correct-horse-battery",
    MAPS_KEY: "AIzaSyD4k2j4h5g6f7d8s9a0",
    SECRET_KEY_BASE: "3f786850e387550fdab836ed7e6dc881de23001b",
    LICENSE_KEY: "123e4567-e89b-12d3-a456-426614174000",
  };
  assert.deepEqual(findSecrets(env), Object.values(env));
});

Deno.test("a key in the config is masked however plain it looks, but not within a longer number", () => {
  const config = ConfigSchema.parse({
    agents: { claude: { env: { PLAN_KEY: "acme-web", DB_PASSWORD: "12345678" } } },
    llm: { providers: { local: { apiKey: "local-key" } } },
  });
  const masked = new Masker(configSecrets(config, [])).text('acme-web local-key pw=12345678 {"id":123456789}');
  assert.equal(masked, '[secret] [secret] pw=[secret] {"id":123456789}');
});
