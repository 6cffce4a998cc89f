import type { Profile } from "../../config/sections/agents.ts";
import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../model/errors.ts";
import type { Agent } from "../agent.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { glm } from "./glm.ts";
import type { Installed } from "./launch.ts";
import type { VendorName } from "./names.ts";
import { findProgram } from "./program.ts";
import { qwen } from "./qwen.ts";
import type { Vendor } from "./vendor.ts";

type MakeAgent = (name: string, profile: Profile, settings: Settings) => Agent;

function agentOf(vendor: Vendor): MakeAgent {
  return (name, profile, settings) => {
    const env = { ...settings.env, ...profile.env };
    const find = (): Installed => {
      const program = findProgram(vendor, profile.command, env);
      return { name, vendor, profile, program, account: vendor.account(env, profile) };
    };
    return {
      name,
      kind: "vendor",
      description: profile.description ?? vendor.description,
      profile,
      problem: () => Promise.try(find).then(() => null, messageOf),
      launch: async (turn) => await (await import("./launch.ts")).launchVendor(find(), turn),
    };
  };
}

export const VENDORS: Record<VendorName, MakeAgent> = {
  claude: agentOf(claude),
  codex: agentOf(codex),
  gemini: agentOf(gemini),
  qwen: agentOf(qwen),
  glm: agentOf(glm),
};
