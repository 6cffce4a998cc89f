/** `--expose-gc` provides this. It is missing when the program runs from source. */
const { gc } = globalThis as { gc?: () => void };

const LOOK_EVERY = 128 * 1024;
const SLACK = 3 * 1024 * 1024;

let unseen = 0;
let kept = 0;

function heapSize(): number {
  const { heapUsed, external } = Deno.memoryUsage();
  return heapUsed + external;
}

/**
 * Says that `bytes` of input have been dealt with. Under a flood, V8 lets its heap grow to several times what is in
 * use before it collects, so this collects sooner.
 */
export function consumed(bytes: number): void {
  if ((unseen += bytes) < LOOK_EVERY) return;
  unseen = 0;
  if (heapSize() < kept + Math.max(SLACK, kept / 4)) return;
  gc?.();
  kept = heapSize();
}
