// Runs the passkey prompt when a form that requires one is submitted. A hidden field
// has the challenge URL in data-challenge and receives the credential as its value.

/**
 * Requests a challenge bound to the form's current values, and returns the
 * authenticator's response as JSON.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {HTMLInputElement} field
 * @returns {Promise<string>}
 */
async function getCredential(form, button, field) {
  const action = new URL(button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
  const body = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => body.append(name, String(value)));
  const query = new URLSearchParams({ action: action.pathname + action.search });
  const response = await fetch(`${field.dataset.challenge}?${query}`, { method: "POST", body, headers: { Accept: "application/json" } });
  if (response.redirected) throw new Error("You were signed out. Reload the page.");
  const { publicKey, message } = await response.json();
  if (!response.ok) throw new Error(message);
  const credential = publicKey.user
    ? await navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(publicKey) })
    : await navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(publicKey) });
  return JSON.stringify(credential);
}

/**
 * @param {HTMLInputElement} field
 * @param {unknown} error
 */
function showError(field, error) {
  const message = field.parentElement?.querySelector(".error");
  if (!(message instanceof HTMLElement) || !(error instanceof Error)) return;
  message.hidden = false;
  message.textContent = error.name === "NotAllowedError" ? "The passkey prompt was closed. Try again." : error.message;
}

let isPrompting = false;

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!(form instanceof HTMLFormElement) || button?.hasAttribute("formnovalidate")) return;
  const fields = [...form.querySelectorAll("input")].filter((field) => field.dataset.challenge);
  if (fields.every((field) => field.value)) return;
  event.preventDefault();
  if (isPrompting) return; // a double click
  isPrompting = true;
  try {
    // Sequential, because an existing passkey signs a form that contains the new one.
    for (const field of fields) field.value = await getCredential(form, button, field);
    form.requestSubmit(button);
  } catch (error) {
    showError(fields[0], error);
  } finally {
    isPrompting = false;
    for (const field of fields) field.value = ""; // a credential is single-use
  }
});

for (const part of document.querySelectorAll("[data-needs-passkeys]")) {
  if ("PublicKeyCredential" in window) part.removeAttribute("hidden");
}

export {};
