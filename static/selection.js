// Ticking pictures: by click or Space, with Shift for a range, or all that a filter matches.

export function enableSelection(form) {
  const boxes = [...form.querySelectorAll(".tile > [type=checkbox]")];
  const all = form.querySelector("[data-all]");
  const counter = form.querySelector("[data-count]");
  let anchor = null;

  function update() {
    const count = all?.checked ? Number(all.dataset.all) : boxes.filter((box) => box.checked).length;
    if (counter) counter.textContent = `${count.toLocaleString("en")} selected`;
  }

  function changed(box, range) {
    const at = boxes.indexOf(box);
    const from = range && anchor !== null ? anchor : at;
    for (const each of boxes.slice(Math.min(from, at), Math.max(from, at) + 1)) each.checked = box.checked;
    anchor = at;
    if (all) all.checked = false;
    update();
  }

  function toggle(event) {
    const box = event.target.closest(".tile").querySelector(":scope > input");
    if (!box) return;
    event.preventDefault();
    box.checked = !box.checked;
    changed(box, event.shiftKey);
  }

  form.addEventListener("click", (event) => {
    if (boxes.includes(event.target)) changed(event.target, event.shiftKey);
    // Once something is selected, a click on a picture selects it instead of opening it.
    else if (event.target.closest(".picture") && event.detail && (event.shiftKey || boxes.some((box) => box.checked))) toggle(event);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === " " && event.target.matches(".picture")) toggle(event);
  });
  form.addEventListener("reset", () => setTimeout(update));
  all?.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked;
    update();
  });
  update();
}
