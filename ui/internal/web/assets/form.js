// @ts-check
// Enhances the form page, which works without it. An input hides the form's property of the same
// name, so nothing here reads a property of a form.

/** @typedef {Record<string, {hidden: boolean, required: boolean}>} States */

const form = /** @type {HTMLFormElement} */ (document.querySelector("#answer"));
const statesURL = document.querySelector("main")?.dataset.states;

/** @param {States} states */
function applyStates(states) {
  for (const field of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#answer [data-field]"))) {
    const name = field.dataset.field ?? "";
    const state = states[name];
    if (!state) continue;
    field.hidden = state.hidden;
    if (!state.hidden) field.querySelector(':scope > [name="_unseen"]')?.remove();
    document.getElementById(`optional-f-${name}`)?.toggleAttribute("hidden", state.required);
    const input = document.getElementById(`f-${name}`);
    if (input?.hasAttribute("data-requirable")) input.toggleAttribute("required", state.required);
  }
}

/**
 * Asks the server, which alone evaluates conditions, once typing pauses.
 * @param {string} url
 */
function followConditions(url) {
  let latest = new AbortController();
  let timer = 0;
  async function refresh() {
    latest.abort();
    latest = new AbortController();
    const body = new URLSearchParams();
    for (const [name, value] of new FormData(form)) body.append(name, typeof value === "string" ? value : "");
    try {
      const response = await fetch(url, { method: "POST", body, signal: latest.signal });
      if (response.ok) applyStates(await response.json());
    } catch {
      // Superseded or offline. Submitting applies the conditions anyway.
    }
  }
  document.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 120);
  });
}

/**
 * Points at what would be lost on the way: a half-typed date, or a file that is too large.
 * @returns {boolean} whether there is one
 */
function reportUnsendable() {
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("#answer input"))) {
    const tooLarge = (input.files?.[0]?.size ?? 0) > Number(input.dataset.maxBytes);
    input.setCustomValidity(tooLarge ? `Choose a file of at most ${input.dataset.limit}.` : "");
    if ((tooLarge || input.validity.badInput) && !input.closest("[hidden]")) return !input.reportValidity();
  }
  return false;
}

function guardSubmits() {
  const release = () => document.querySelector("[aria-busy]")?.removeAttribute("aria-busy");
  document.addEventListener("submit", (event) => {
    const removing = event.submitter?.getAttribute("name") === "_remove";
    if (document.querySelector("[aria-busy]") || (event.target === form && !removing && reportUnsendable())) {
      event.preventDefault();
      return;
    }
    event.submitter?.setAttribute("aria-busy", "true");
    setTimeout(release, 10_000); // the reader may have stopped the page from loading
  });
  addEventListener("pageshow", release);
}

guardSubmits();
if (statesURL) followConditions(statesURL);
