// @ts-check
// Enhances the editor, which works without it.

const editor = /** @type {HTMLFormElement} */ (document.getElementById("editor"));
const files = /** @type {HTMLTextAreaElement[]} */ ([...editor.querySelectorAll("[data-file]")]);

/**
 * Keeps the numbered lines behind a file in step with it. A line that changes loses its mark.
 * @param {HTMLTextAreaElement} file
 */
function mirror(file) {
  const list = /** @type {HTMLElement} */ (file.previousElementSibling);
  const lines = file.value.split("\n");
  const rows = [...list.children];
  let first = 0;
  while (rows[first] && rows[first].textContent === lines[first]) first++;
  while (Math.min(rows.length, lines.length) > first && rows.at(-1)?.textContent === lines.at(-1)) {
    rows.pop();
    lines.pop();
  }
  for (const row of rows.slice(first)) row.remove();
  const following = list.children[first] ?? null;
  for (const line of lines.slice(first)) {
    const row = document.createElement("li");
    row.appendChild(document.createElement("span")).textContent = line;
    list.insertBefore(row, following);
  }
}

/**
 * Turns the place of a problem into a button that puts the caret there.
 * @param {HTMLElement} place
 */
function linkToLine(place) {
  const file = files.find((f) => f.dataset.file === place.dataset.place);
  if (!file) return;
  const button = Object.assign(document.createElement("button"), { type: "button", className: "place", textContent: place.textContent });
  button.addEventListener("click", () => {
    const before = file.value.split("\n").slice(0, Math.max(Number(place.dataset.line) - 1, 0));
    const at = before.reduce((sum, line) => sum + line.length + 1, Math.max(Number(place.dataset.column ?? 1) - 1, 0));
    file.focus({ preventScroll: true });
    file.setSelectionRange(at, at);
    file.previousElementSibling?.children[before.length]?.scrollIntoView({ block: "center" });
  });
  place.replaceChildren(button);
}

/** Asks before a draft is lost, and brings the caret back after a check from the keyboard. */
function keepWork() {
  editor.addEventListener("input", () => editor.toggleAttribute("data-unpublished", true));
  editor.addEventListener("submit", () => {
    editor.removeAttribute("data-unpublished");
    const file = files.find((f) => f === document.activeElement);
    if (file) sessionStorage.setItem("caret", JSON.stringify([file.id, file.selectionStart, scrollY]));
  });
  addEventListener("beforeunload", (event) => editor.hasAttribute("data-unpublished") && event.preventDefault());

  const [id, at, top] = JSON.parse(sessionStorage.getItem("caret") ?? "[]");
  sessionStorage.removeItem("caret");
  const file = files.find((f) => f.id === id);
  if (!file || document.querySelector("[autofocus]:not(button)")) return;
  file.setSelectionRange(at, at);
  file.focus({ preventScroll: true });
  scrollTo({ top });
}

keepWork();
for (const file of files) {
  file.addEventListener("input", () => mirror(file));
  file.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) {
      editor.requestSubmit(document.getElementById("check"));
      return;
    }
    const line = file.value.slice(0, file.selectionStart).split("\n").at(-1);
    document.execCommand("insertText", false, `\n${line?.match(/^ */)?.[0]}`); // unlike setRangeText, it can be undone
  });
}
for (const place of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-place]"))) linkToLine(place);
