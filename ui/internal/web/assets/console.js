// @ts-check
// Copy buttons, keys, and the navigation of a narrow screen.

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served without TLS has no clipboard.
    prompt("Copy this:", text);
    return false;
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("[data-copy]");
  const announcer = document.getElementById("announcer");
  if (!(button instanceof HTMLElement) || !announcer || !(await copy(button.dataset.copy ?? ""))) return;
  button.dataset.copied = announcer.textContent = "Copied";
  setTimeout(() => {
    delete button.dataset.copied;
    announcer.textContent = "";
  }, 1500);
});

/**
 * A popover lets the focus wander behind it, so Tab is made to go round.
 * @param {KeyboardEvent} event
 */
function stayInDialog(event) {
  const stops = [...document.querySelectorAll(":popover-open :is(button, textarea, input:not([type=hidden]))")];
  const next = stops.at((stops.findIndex((stop) => stop === event.target) + (event.shiftKey ? -1 : 1)) % stops.length);
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

/** @param {KeyboardEvent} event */
function moveThroughRows(event) {
  const rows = [...document.querySelectorAll(".row-link")];
  const at = rows.findIndex((row) => row === event.target);
  const next = rows[at + (event.key === "ArrowUp" ? -1 : 1)];
  if (at < 0 || !(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Tab") stayInDialog(event);
  if (event.key === "ArrowUp" || event.key === "ArrowDown") moveThroughRows(event);
});

function showCurrentTabs() {
  for (const link of document.querySelectorAll("nav > [aria-current]")) {
    const box = link.getBoundingClientRect();
    link.parentElement?.scrollBy(box.left - (innerWidth - box.width) / 2, 0);
  }
}

showCurrentTabs();
addEventListener("resize", showCurrentTabs);
