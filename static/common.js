// What every page has: shortcuts, confirmations, and grids that work by keyboard.
import { enableGrid } from "./grid.js";
import { enableSelection } from "./selection.js";

document.querySelectorAll("[data-grid]").forEach(enableGrid);
document.querySelectorAll("[data-selection]").forEach(enableSelection);

// A key presses the control that names it: in the focused tile first, then anywhere on the page.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=file])");
  if (event.defaultPrevented || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  const key = CSS.escape(event.key.length === 1 ? event.key.toLowerCase() : event.key);
  const control =
    event.target.closest(".tile")?.querySelector(`[data-tile-key="${key}"]`) ??
    document.querySelector(`[data-key="${key}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input:not([type=checkbox])")) control.focus();
  else control.click();
});

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  event.target.closest("[data-dismiss]")?.closest(".toast").remove();
  if (event.target.matches("dialog")) event.target.close();
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});

// On a phone, open panels would push the results off the screen. A long list may hide the current place.
const phone = matchMedia("(max-width: 50rem)");
const openPanels = document.querySelectorAll(".side details[open]");
function fitScreen() {
  for (const panel of openPanels) panel.open = !phone.matches;
  const current = document.querySelector(".list [aria-current=true]");
  if (!current) return;
  const [place, list] = [current, current.parentElement].map((each) => each.getBoundingClientRect());
  if (place.right > list.right || place.bottom > list.bottom) {
    current.parentElement.scrollBy(place.left - list.left - list.width / 3, place.top - list.top - list.height / 3);
  }
}
fitScreen();
phone.addEventListener("change", fitScreen);

for (const toast of document.querySelectorAll(".toast:not(.error, :has(form))")) {
  setTimeout(() => toast.remove(), 8000);
}

// A form that changes something is sent once, however often it is clicked. A page that Back brings up
// again after that shows the past, so it is loaded afresh.
let sent = 0;
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  if (Date.now() - sent < 3000) event.preventDefault();
  else sent = Date.now();
});
addEventListener("pageshow", (event) => event.persisted && sent && location.reload());
