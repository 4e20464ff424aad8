// The search page: pictures that are dropped or pasted, controls that apply at once, and "why".
import { enableBox } from "./box.js";
import { onDrop } from "./dropping.js";

const pictureForm = document.getElementById("picture-form");
const options = document.getElementById("options");

function searchBy(files) {
  if (!files.length) return;
  pictureForm.elements.file.files = files;
  pictureForm.submit();
}

onDrop((transfer) => searchBy(transfer.files));
document.addEventListener("paste", (event) => searchBy(event.clipboardData.files));
pictureForm.elements.file.addEventListener("change", (event) => searchBy(event.target.files));

// Keeps the URL to what was asked for.
options.addEventListener("formdata", ({ formData }) => {
  const sliders = [...options.querySelectorAll("[data-aspect]")].map((slider) => slider.name);
  const entries = [...formData];
  entries.forEach(([name]) => formData.delete(name));
  for (const [name, value] of entries) {
    const idle = sliders.includes(name) && !options.elements.mix.checked;
    if (value !== "" && !idle && !(name === "method" && value === "auto")) formData.append(name, value);
  }
});

// A change by pointer applies at once. By keyboard it would reload at each step, so there Enter applies it.
let byKeyboard = false;
options.addEventListener("pointerdown", () => (byKeyboard = false));
options.addEventListener("keydown", (event) => {
  byKeyboard = true;
  if (event.key === "Enter" && event.target.matches("[type=range]")) options.requestSubmit();
});
options.addEventListener("change", ({ target }) => {
  // Sliders weigh the parts of the automatic method, so they and another method exclude each other.
  const { mix, method } = options.elements;
  if ("aspect" in target.dataset) mix.checked = true;
  if (target === method) mix.checked = false;
  if (mix.checked) method.value = "auto";
  if (target.dataset.share) target.previousElementSibling.value = `${target.dataset.share}:${target.value}`;
  if (!byKeyboard && target.matches("select, [type=range], [type=checkbox]")) options.requestSubmit();
});

// A category that is picked from the list applies at once; one that is typed, on Enter.
options.addEventListener("input", ({ target, inputType = "insertReplacementText" }) => {
  if (target.list && inputType === "insertReplacementText") options.requestSubmit();
});

const frame = document.getElementById("frame");
if (frame) enableBox(frame, options.elements.box, () => options.requestSubmit());

document.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-why]");
  if (!link) return;
  event.preventDefault();
  await htmx.ajax("GET", link.href, "#why-body");
  document.getElementById("why").showModal();
});
