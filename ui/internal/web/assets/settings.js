// @ts-check
// Keeps the summary of a grant in step with its form.

const summary = /** @type {HTMLElement} */ (document.getElementById("tools"));
const form = /** @type {HTMLFormElement} */ (summary.closest("form"));
let latest = new AbortController();
let timer = 0;

async function refresh() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  try {
    const response = await fetch(summary.dataset.source ?? "", { method: "POST", body: new FormData(form), redirect: "error", signal });
    if (!response.ok) throw new Error(response.statusText);
    const { body } = new DOMParser().parseFromString(await response.text(), "text/html");
    if (body.textContent !== summary.textContent) summary.replaceChildren(...body.children);
  } catch {
    // An old summary must not pass for the new choices.
    const textContent = "The server did not say what these choices allow. Change one to ask again.";
    if (!signal.aborted) summary.replaceChildren(Object.assign(document.createElement("p"), { className: "box-body problem", textContent }));
  }
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, 150);
});
// A browser puts the choices back after a reload or Back, without an input event.
addEventListener("pageshow", refresh);
