// "All" and "None" buttons for a form's methods.
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-tick]");
  for (const box of button?.form.querySelectorAll('input[type="checkbox"][name="method"]') ?? []) {
    box.checked = button.dataset.tick === "all";
  }
});
