// Flips between copies in one frame, which stays on the same part of the picture.

export function enableComparison(root) {
  const table = root.querySelector(".light-table");
  const pictures = [...table.querySelectorAll("img")];
  const links = [...root.querySelectorAll("[data-flip]")];
  const title = root.querySelector("[data-shown]");
  const longSide = (picture) => Math.max(picture.getAttribute("width"), picture.getAttribute("height"));
  const largest = Math.max(...pictures.map(longSide));
  let at = pictures.findIndex((picture) => !picture.hidden);
  // The point in the middle of the frame, in fractions of the picture.
  let middle = [0.5, 0.5];

  const showProgress = () => table.setAttribute("aria-busy", !pictures[at].complete);

  function draw() {
    const same = root.querySelector("[name=zoom]:checked").value === "same";
    pictures.forEach((picture, index) => {
      picture.hidden = index !== at;
      picture.style.width = same ? `${(picture.getAttribute("width") * largest) / longSide(picture)}px` : "";
      links[index].setAttribute("aria-current", index === at);
    });
    showProgress();
    title.firstChild.textContent = pictures[at].alt;
    title.href = pictures[at].dataset.page;
    table.scrollTo(middle[0] * table.scrollWidth - table.clientWidth / 2, middle[1] * table.scrollHeight - table.clientHeight / 2);
  }

  function flipTo(index) {
    at = index % pictures.length;
    history.replaceState(null, "", links[at].href);
    draw();
  }

  table.addEventListener("scroll", () => {
    if (table.scrollWidth > table.clientWidth) middle[0] = (table.scrollLeft + table.clientWidth / 2) / table.scrollWidth;
    if (table.scrollHeight > table.clientHeight) middle[1] = (table.scrollTop + table.clientHeight / 2) / table.scrollHeight;
  });
  document.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "f" && !(event.ctrlKey || event.metaKey || event.altKey)) flipTo(at + 1);
  });
  for (const end of ["load", "error"]) table.addEventListener(end, showProgress, true);
  showProgress();
  root.addEventListener("change", draw);
  root.addEventListener("click", (event) => {
    const link = event.target.closest("[data-flip]");
    if (event.target.closest("[data-flip-on]") || pictures.includes(event.target)) flipTo(at + 1);
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    flipTo(links.indexOf(link));
    table.scrollIntoView({ block: "nearest" });
  });
}
