/** Apart from the adapters, so that a name can be looked up without loading them. */
export const VENDOR_NAMES = ["claude", "codex", "gemini", "qwen", "glm"] as const;
export type VendorName = typeof VENDOR_NAMES[number];

export function isVendor(name: string): name is VendorName {
  return VENDOR_NAMES.some((vendor) => vendor === name);
}
