// Appends this browser's key to the page's URL; see browserKeyPattern in session.go.
// This is a classic script, not a module, so that it runs before any form can be submitted.

/** @returns {string} */
function getBrowserKey() {
  const newKey = crypto.randomUUID().replaceAll("-", "");
  try {
    if (!/^[0-9a-f]{32}$/.test(localStorage.getItem("key") ?? "")) localStorage.setItem("key", newKey);
    return localStorage.getItem("key") ?? "";
  } catch {
    return ""; // storage is disabled
  }
}

const query = location.search.replace(/[?&]browser=[0-9a-f]*$/, "");
const keyedURL = new URL(location.href);
keyedURL.search = `${query}${query ? "&" : "?"}browser=${getBrowserKey()}`;
history.replaceState(null, "", keyedURL);
if (document.currentScript?.hasAttribute("data-reload")) location.reload();
