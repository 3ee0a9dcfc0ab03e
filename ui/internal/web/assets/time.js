// @ts-check
// Puts every time on the page in the reader's zone.

const format = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

function localize() {
  for (const time of document.querySelectorAll("time")) {
    time.title ||= time.textContent ?? "";
    time.textContent = format.format(new Date(time.dateTime));
  }
}

localize();
document.addEventListener("fermata:updated", localize);
