// "All" and "None" buttons for a form's methods.
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-tick]");
  for (const box of button?.form.querySelectorAll('input[type="checkbox"][name="method"]') ?? []) {
    box.checked = button.dataset.tick === "all";
  }
});

// On a phone the list of methods would push the results off the screen.
for (const list of document.querySelectorAll("[data-wide-open]")) list.open = !matchMedia("(max-width: 50rem)").matches;
