import { ChevronRight } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CheckResult } from "../../model/run.ts";
import { screenText } from "../log/transcript.ts";
import { StateIcon } from "../ui/marks.tsx";
import { counted } from "../ui/words.ts";

/** The check's verdict and its output, which starts unfolded if it failed. */
export function Check({ check }: { check: CheckResult }): VNode {
  const [open, setOpen] = useState(!check.passed);
  return (
    <div class="file">
      <button type="button" class="file-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight class="chevron" />
        <StateIcon state={check.passed ? "succeeded" : "failed"} />
        <strong>Check {check.passed ? "passed" : "failed"}</strong>
        <span class="gist clipped grow">{check.command}</span>
        <span class="meta">
          {!check.passed && (
            <span>{check.exit_code === null ? "did not finish" : `exit status ${check.exit_code}`}</span>
          )}
          {check.attempts > 1 && <span>{counted(check.attempts, "attempt")}</span>}
        </span>
      </button>
      {open && <pre class="check-output" tabIndex={0}>{screenText(check.output) || "It printed nothing."}</pre>}
    </div>
  );
}
