import { userInfo } from "node:os";
import { FridayError } from "../../model/errors.ts";
import type { Login } from "./login.ts";

const SECURITY = "/usr/bin/security";

/** `file`, or the macOS keychain's item `service` if there is one. The sandbox has no way to the keychain. */
export function keychainLogin(service: string, file: Login): Login {
  const { spawnSync } = globalThis.process.getBuiltinModule("node:child_process"); // Slow to load, and only for macOS.
  const item = ["-a", userInfo().username, "-s", service];
  const read = (): string => spawnSync(SECURITY, ["find-generic-password", ...item, "-w"], { encoding: "utf8" }).stdout;
  const write = (text: string): void => {
    // On standard input, where other users cannot read it.
    const words = ["add-generic-password", "-U", ...item, "-w", text].map((word) => JSON.stringify(word));
    const { status, stderr } = spawnSync(SECURITY, ["-i"], { input: `${words.join(" ")}\n`, encoding: "utf8" });
    if (status !== 0) throw new FridayError("unavailable", `Cannot update "${service}" in the keychain: ${stderr}`);
  };
  return read() ? { ...file, read, write } : file;
}
