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

// On a phone, open panels would push the results off the screen, and the current place may lie beyond its edge.
const phone = matchMedia("(max-width: 50rem)");
function fitPhone() {
  if (!phone.matches) return;
  for (const panel of document.querySelectorAll(".side details")) panel.open = false;
  const current = document.querySelector(".list [aria-current=true]");
  current?.parentElement.scrollBy(current.getBoundingClientRect().left - innerWidth / 3, 0);
}
fitPhone();
phone.addEventListener("change", fitPhone);

for (const toast of document.querySelectorAll(".toast:not(.error, :has(form))")) {
  setTimeout(() => toast.remove(), 8000);
}

// In a long form of names, Enter goes on to the next name, and after the last one sends the form.
// A new name is then offered for the groups that follow.
for (const form of document.querySelectorAll("[data-enter-moves-on]")) {
  const fields = [...form.querySelectorAll("input[list]")];
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !fields.includes(event.target)) return;
    event.preventDefault();
    const { list, value } = event.target;
    if (value && ![...list.options].some((option) => option.value === value)) list.append(new Option(value));
    const next = fields[fields.indexOf(event.target) + 1];
    if (!next) return form.querySelector("[data-last]").click();
    next.focus({ preventScroll: true });
    next.closest("section").scrollIntoView({ block: "center" });
  });
}
