// @ts-check
// Drops the second half of a double click or double tap if the first half brought something else
// under the pointer: another page, or a button on this one. It is no module, so that it runs before
// the page can be pressed.

{
  const tapMilliseconds = 700;
  const tapPixels = 40;

  /** @type {{control: Element | null, x: number, y: number} | undefined} the last click that counted on this page */
  let first;
  let lastClickAt = 0; // times count from the click that asked for this page
  let byMouse = false;

  /** @param {EventTarget | null} target */
  const controlOf = (target) => {
    const control = target instanceof Element ? target.closest("a, button, input, label, summary") : null;
    return control instanceof HTMLLabelElement ? control.control : control;
  };

  /**
   * The system counts a mouse's clicks across pages. Few count taps, so those are judged by time and place.
   * @param {MouseEvent} click
   */
  const continues = (click) => {
    const near = !first || Math.hypot(click.clientX - first.x, click.clientY - first.y) < tapPixels;
    return click.detail > 1 || (!byMouse && near && click.timeStamp - lastClickAt < tapMilliseconds);
  };

  addEventListener("pointerdown", (event) => (byMouse = event.pointerType === "mouse"), true);
  addEventListener("click", (click) => {
    if (click.detail === 0) return; // a key
    const control = controlOf(click.target);
    if (continues(click) && (!first || (control instanceof HTMLButtonElement && control !== first.control))) {
      click.preventDefault();
      click.stopImmediatePropagation();
    } else {
      first = { control, x: click.clientX, y: click.clientY };
    }
    lastClickAt = click.timeStamp;
  }, true);
}
