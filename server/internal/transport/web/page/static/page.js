// Optional enhancements: copy buttons, countdowns, notice polling and select-all checkboxes.

const NOTICE_INTERVAL_MS = 3000;

/** @param {HTMLElement} button */
async function copySnippet(button) {
  await navigator.clipboard.writeText(button.closest(".snippet")?.querySelector("pre")?.textContent ?? "");
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/**
 * Deadlines are computed from the remaining seconds that the server rendered,
 * because the device's clock may be wrong.
 * @type {WeakMap<Element, number>}
 */
const deadlines = new WeakMap();

function updateCountdowns() {
  for (const clock of document.querySelectorAll("[data-countdown]")) {
    const deadline = deadlines.get(clock) ?? Date.now() + 1000 * Number(clock.getAttribute("data-countdown"));
    deadlines.set(clock, deadline);
    const remainingSeconds = Math.max(0, Math.round((deadline - Date.now()) / 1000));
    clock.textContent = `${Math.floor(remainingSeconds / 60)}:${String(remainingSeconds % 60).padStart(2, "0")}`;
  }
}

/** @param {ParentNode} notices */
function joinLinkURLs(notices) {
  return [...notices.querySelectorAll("a")].map((link) => link.getAttribute("href")).join();
}

/** @param {HTMLElement} notices */
async function refreshNotices(notices) {
  if (document.hidden) return;
  const response = await fetch("/notices", { redirect: "manual" }).catch(() => null);
  if (!response?.ok) return;
  const updated = new DOMParser().parseFromString(await response.text(), "text/html").body;
  // Replacing an unchanged list would lose the focus and make screen readers announce it again.
  if (joinLinkURLs(updated) !== joinLinkURLs(notices)) notices.replaceChildren(...updated.children);
}

for (const button of document.querySelectorAll("button")) {
  if (!button.hasAttribute("data-copy")) continue;
  button.hidden = false;
  button.addEventListener("click", () => copySnippet(button));
}

for (const selectAll of document.querySelectorAll("input")) {
  if (!selectAll.dataset.tickAll) continue;
  selectAll.hidden = false;
  selectAll.addEventListener("change", () => {
    for (const checkbox of selectAll.form?.querySelectorAll("input") ?? []) {
      if (checkbox.name === selectAll.dataset.tickAll) checkbox.checked = selectAll.checked;
    }
  });
}

/** @param {ParentNode} root */
function clearPasswords(root) {
  for (const field of root.querySelectorAll("input")) {
    if (field.type === "password") field.value = "";
  }
}

// A form stays on screen after a download, and the back-forward cache restores it. The browser
// copies the fields after the submit event, unless passkey.js cancelled that event.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form instanceof HTMLFormElement) setTimeout(() => event.defaultPrevented || clearPasswords(form));
});
addEventListener("pagehide", () => clearPasswords(document));

const zone = document.querySelector("input[data-local-zone]");
if (zone instanceof HTMLInputElement && !zone.value) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;

const notices = document.getElementById("notices");
if (notices) setInterval(refreshNotices, NOTICE_INTERVAL_MS, notices);
updateCountdowns();
setInterval(updateCountdowns, 1000);

export {};
