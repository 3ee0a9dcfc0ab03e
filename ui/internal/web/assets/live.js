// @ts-check
// Keeps the page's live region up to date, and leaves it alone while someone is using it.

const interval = 2000;
const focusable = "a, button, summary";
const region = /** @type {HTMLElement} */ (document.querySelector("[data-live]"));

/**
 * What a region says, whether or not its times have been put in the reader's zone.
 * @param {Element} element
 */
const content = (element) => element.innerHTML.replace(/(<time datetime="[^"]*")[^<]*/g, "$1");

function isInUse() {
  const selection = getSelection();
  return region.querySelector(":popover-open, :active, [data-copied]") || (selection?.type === "Range" && region.contains(selection.anchorNode));
}

/** @param {Element} element */
const identity = (element) => element.getAttribute("href") ?? element.getAttribute("popovertarget") ?? element.textContent;

/** @param {HTMLElement} fresh */
function show(fresh) {
  const focused = region.contains(document.activeElement) && document.activeElement && identity(document.activeElement);
  if (region.dataset.live) document.querySelector(".flash")?.remove(); // the run has moved on since
  region.dataset.live = fresh.dataset.live;
  region.replaceChildren(...fresh.childNodes);
  document.dispatchEvent(new Event("fermata:updated"));
  const again = [...region.querySelectorAll(focusable)].find((element) => identity(element) === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

async function refresh() {
  const tag = region.dataset.live;
  const response = await fetch(location.href, { headers: tag ? { "If-None-Match": tag } : {} });
  if ([401, 403, 404].includes(response.status)) return location.reload();
  if (response.status === 304) return;
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
  if (fresh instanceof HTMLElement && content(fresh) !== content(region) && !isInUse()) show(fresh);
}

async function poll() {
  if (!document.hidden && !isInUse()) {
    region.toggleAttribute("data-stale", await refresh().then(() => false, () => true));
  }
  setTimeout(poll, interval);
}
setTimeout(poll, interval);
