import type { VNode } from "preact";
import { call } from "../api/client.ts";
import { go, link } from "../route.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field, type Fields } from "../ui/form.tsx";

async function create(fields: Fields): Promise<void> {
  const project = await call("create_project", { path: fields.path, name: fields.name });
  go(link([project.name, "board"]));
}

export function ProjectForm(): VNode {
  return (
    <FormDialog title="Add project" verb="Add project" submit={create}>
      <Field label="Path of a git repository">
        <input name="path" placeholder="~/code/app" required autofocus spellcheck={false} />
      </Field>
      <Field label="Name">
        <input name="name" placeholder="The folder's name" />
      </Field>
    </FormDialog>
  );
}
