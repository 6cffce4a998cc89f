import type { VNode } from "preact";
import { stored } from "../stored.ts";
import { Form } from "../ui/form.tsx";

interface Props {
  /** What is typed is kept under this name until it is sent. */
  draftKey: string;
  label: string;
  verb: string;
  /** Whether there is something to send without any text. */
  optional?: boolean;
  disabled?: boolean;
  send(text: string): Promise<unknown>;
}

export function Composer({ draftKey, label, verb, optional, disabled, send }: Props): VNode {
  const draft = stored(`draft/${draftKey}`, "");
  const submit = async (): Promise<void> => {
    const text = draft.value;
    await send(text);
    if (draft.value === text) draft.set("");
  };
  return (
    <div class="composer">
      <Form verb={verb} disabled={disabled || !(optional || draft.value.trim())} submit={submit}>
        <textarea
          aria-label={label}
          placeholder={`${label}…`}
          rows={1}
          value={draft.value}
          onInput={(event) => draft.set(event.currentTarget.value)}
        />
      </Form>
    </div>
  );
}
