// A grid is one stop for the Tab key; arrow keys move within it.

function centre(element) {
  const box = element.getBoundingClientRect();
  return box.left + box.width / 2;
}

function inNextRow(tiles, from, step) {
  const ahead = step > 0 ? tiles.slice(from + 1) : tiles.slice(0, from).reverse();
  const top = ahead.find((tile) => tile.offsetTop !== tiles[from].offsetTop)?.offsetTop;
  const away = (tile) => Math.abs(centre(tile) - centre(tiles[from]));
  return ahead.filter((tile) => tile.offsetTop === top).sort((a, b) => away(a) - away(b))[0];
}

export function enableGrid(grid) {
  const tiles = [...grid.querySelectorAll(".tile")];
  const setTabStop = (tile, value) => tile.querySelectorAll("a, input").forEach((each) => (each.tabIndex = value));
  let current = tiles[0];
  tiles.slice(1).forEach((tile) => setTabStop(tile, -1));

  grid.addEventListener("focusin", (event) => {
    setTabStop(current, -1);
    current = event.target.closest(".tile");
    setTabStop(current, 0);
  });

  grid.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const at = tiles.indexOf(current);
    const move = {
      ArrowLeft: () => tiles[at - 1],
      ArrowRight: () => tiles[at + 1],
      ArrowUp: () => inNextRow(tiles, at, -1),
      ArrowDown: () => inNextRow(tiles, at, 1),
    }[event.key];
    if (!move) return;
    event.preventDefault();
    move()?.querySelector("a").focus();
  });
}
