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
