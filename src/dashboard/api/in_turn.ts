const REST_MS = 150;

/** Makes `work` run one call at a time. Any calls made meanwhile become one more, after a rest. It must not throw. */
export function inTurn(work: () => Promise<void>): () => Promise<void> {
  let [busy, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      await work();
      if (wanted) await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    busy = false;
  };
}
