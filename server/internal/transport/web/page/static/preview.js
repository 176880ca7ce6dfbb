// Updates the preview on a connection's form when a checkbox changes. Without
// this script, the form's "Update preview" button does the same.

const preview = document.getElementById("preview");
const form = preview?.closest("form");
const button = form?.querySelector("button[value=preview]");
let pending = new AbortController();

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
async function refreshPreview(form, button) {
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  const body = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => body.append(name, String(value)));
  body.delete("password");
  body.delete("form_token"); // a preview has no effect, and may be repeated
  const text = await fetch(form.action, { method: "POST", body, signal }).then((response) => response.text()).catch(() => "");
  if (signal.aborted) return;
  const updated = new DOMParser().parseFromString(text, "text/html").getElementById("preview");
  // On failure the old preview is removed, because it no longer matches the form.
  preview?.replaceChildren(...(updated?.children ?? ["The preview could not be updated."]));
  button.hidden = updated !== null;
}

if (form && button instanceof HTMLElement) {
  button.hidden = true;
  form.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement && target.type === "checkbox") refreshPreview(form, button);
  });
}

export {};
